#include "target/sources/bpf/bpf-records.h"

#include "target/unwind/arch.h"

#include <string.h>

static BcEvent *add(BcBpfDecoder *self, BcEventKind kind, const struct bc_record *head,
                    size_t body_bytes)
{
    return bc_stream_add(self->stream, kind, (int64_t)head->time_ns, head->tid, body_bytes);
}

static void copy_comm(char *name, const char *comm)
{
    memcpy(name, comm, BC_COMM_BYTES);
    name[BC_COMM_BYTES] = '\0';
}

static void add_task(BcBpfDecoder *self, const struct bc_task_record *record)
{
    BcEvent *event = add(self, BC_EVENT_TASK, &record->head, sizeof(BcTaskEvent));
    event->task = (BcTaskEvent){record->task, record->pid, record->ns_tid, record->creator_pid,
                                record->head.detail};
    copy_comm(event->task.name, record->comm);
}

static void add_exec(BcBpfDecoder *self, const struct bc_exec_record *record, size_t bytes)
{
    const size_t args_bytes = bytes - offsetof(struct bc_exec_record, args);
    BcEvent *event = add(self, BC_EVENT_EXEC, &record->head, sizeof(BcExecEvent) + args_bytes);
    event->exec = (BcExecEvent){record->old_tid, args_bytes, record->head.detail};
    memcpy(BC_EVENT_TAIL(event, exec), record->args, args_bytes);
    self->drained.saw_exec = true;
}

static void add_wake(BcBpfDecoder *self, const struct bc_wake_record *record)
{
    static const BcWakerKind kinds[] = {
        [BC_WOKEN_BY_THREAD] = BC_WAKER_THREAD,   [BC_WOKEN_BY_STRANGER] = BC_WAKER_THREAD,
        [BC_WOKEN_BY_TIMER] = BC_WAKER_TIMER,     [BC_WOKEN_BY_IRQ] = BC_WAKER_IRQ,
        [BC_WOKEN_BY_SOFTIRQ] = BC_WAKER_SOFTIRQ, [BC_WOKEN_BY_IPI] = BC_WAKER_IPI,
    };
    const bool is_stranger = record->head.detail == BC_WOKEN_BY_STRANGER;
    BcEvent *event = add(self, BC_EVENT_WAKE, &record->head,
                         sizeof(BcWakeEvent) + (is_stranger ? BC_COMM_BYTES + 1 : 0));
    event->wake = (BcWakeEvent){kinds[record->head.detail], record->source};
    if (is_stranger) {
        event->wake.stranger_pid = record->pid;
        copy_comm(BC_EVENT_TAIL(event, wake), record->comm);
    }
}

static GByteArray *pieces_for(BcBpfDecoder *self, const struct bc_record *head)
{
    BcStackCopy *copy = &self->copies[head->detail == BC_STACK_OF_SAMPLE];
    if (!copy->pieces)
        copy->pieces = g_byte_array_new();
    if (copy->time_ns != (int64_t)head->time_ns)
        g_byte_array_set_size(copy->pieces, 0);
    copy->time_ns = (int64_t)head->time_ns;
    return copy->pieces;
}

static void add_piece(BcBpfDecoder *self, const struct bc_piece_record *record, size_t bytes)
{
    const size_t data_bytes = bytes - offsetof(struct bc_piece_record, data);
    GByteArray *pieces = pieces_for(self, &record->head);
    const size_t at = pieces->len;
    g_byte_array_set_size(pieces, at + bc_stack_piece_size(data_bytes));
    BcStackPiece *piece = (BcStackPiece *)(pieces->data + at);
    *piece = (BcStackPiece){record->address, data_bytes};
    memcpy(piece->data, record->data, data_bytes);
}

static void add_python_stack(BcBpfDecoder *self, const struct bc_python_stack_record *record)
{
    BcPythonStack *python = &self->pythons[record->head.detail == BC_STACK_OF_SAMPLE];
    if (!python->trace)
        python->trace = g_byte_array_new();
    python->time_ns = (int64_t)record->head.time_ns;
    bc_code_table_resolve(self->codes, record, python->trace);
}

/* NULL where none came before that stack record. */
static const GByteArray *take_python_trace(BcBpfDecoder *self, const struct bc_record *head)
{
    BcPythonStack *python = &self->pythons[head->detail == BC_STACK_OF_SAMPLE];
    const bool is_its_own = python->time_ns == (int64_t)head->time_ns;
    python->time_ns = 0;
    return is_its_own ? python->trace : NULL;
}

static BcRegisters handed_over_registers(const struct bc_stack_record *record)
{
    const BcArch *arch = bc_arch_native();
    const void *pt_regs = record->words + record->n_kernel + record->n_user;
    BcRegisters registers = bc_arch_registers_from_pt(arch, pt_regs);
    registers.pc_is_exact = record->pc_is_exact;
    if (record->walk == BC_WALK_HANDED_OVER_MIDWAY)
        registers.known = 1U << arch->sp | 1U << arch->fp;
    return registers;
}

static void add_stack(BcBpfDecoder *self, const struct bc_stack_record *record)
{
    GByteArray *pieces =
        record->walk >= BC_WALK_HANDED_OVER ? pieces_for(self, &record->head) : NULL;
    const size_t frames_bytes = sizeof(uint64_t) * (record->n_kernel + record->n_user);
    const size_t tail_bytes = frames_bytes + (pieces ? sizeof(BcRegisters) + pieces->len : 0);
    const GByteArray *python = take_python_trace(self, &record->head);
    const size_t python_bytes = python ? python->len : 0;
    BcEvent *event =
        add(self, BC_EVENT_STACK, &record->head, sizeof(BcStackEvent) + tail_bytes + python_bytes);
    event->stack = (BcStackEvent){
        .space = record->space,
        .step_sum = record->step_sum,
        .python_bytes = python_bytes,
        .woken_tid = record->woken_tid,
        .n_kernel = record->n_kernel,
        .n_user = record->n_user,
        .purpose = record->head.detail,
        .walk = record->walk,
    };
    if (python)
        memcpy((uint8_t *)BC_EVENT_TAIL(event, stack) + tail_bytes, python->data, python_bytes);
    uint8_t *tail = mempcpy(BC_EVENT_TAIL(event, stack), record->words, frames_bytes);
    if (!pieces)
        return;

    const BcRegisters registers = handed_over_registers(record);
    tail = mempcpy(tail, &registers, sizeof registers);
    if (pieces->len)
        memcpy(tail, pieces->data, pieces->len);
    event->stack.pieces_bytes = pieces->len;
    g_byte_array_set_size(pieces, 0);
    self->drained.copied_bytes += tail_bytes;
}

void bc_bpf_decoder_add(BcBpfDecoder *self, const struct bc_record *record, size_t bytes)
{
    switch ((enum bc_record_type)record->type) {
    case BC_RECORD_SWITCH:
        add(self, BC_EVENT_SWITCH, record, sizeof(BcSwitchEvent))->change =
            (BcSwitchEvent){((const struct bc_switch_record *)record)->next_tid, record->detail};
        break;
    case BC_RECORD_WAKE:
        add_wake(self, (const void *)record);
        break;
    case BC_RECORD_STACK:
        add_stack(self, (const void *)record);
        break;
    case BC_RECORD_PIECE:
        add_piece(self, (const void *)record, bytes);
        break;
    case BC_RECORD_PYTHON_STACK:
        add_python_stack(self, (const void *)record);
        break;
    case BC_RECORD_PYTHON_CODE:
        bc_code_table_add(self->codes, (const void *)record);
        break;
    case BC_RECORD_TASK:
        add_task(self, (const void *)record);
        break;
    case BC_RECORD_EXEC:
        add_exec(self, (const void *)record, bytes);
        break;
    case BC_RECORD_RENAME:
        copy_comm(add(self, BC_EVENT_RENAME, record, sizeof(BcRenameEvent))->rename.name,
                  ((const struct bc_rename_record *)record)->comm);
        break;
    }
}

void bc_bpf_decoder_clear(BcBpfDecoder *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->copies); i++) {
        g_clear_pointer(&self->copies[i].pieces, g_byte_array_unref);
        g_clear_pointer(&self->pythons[i].trace, g_byte_array_unref);
    }
}
