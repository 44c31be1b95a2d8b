#include "target/sources/user/snapshot.h"

#include "target/sources/user/goroutines.h"
#include "target/subject/memory.h"
#include "target/subject/sleeper.h"
#include "target/unwind/arch.h"

#include <string.h>

/* An epilogue's rules still point at what it has popped, which x86-64 keeps safe below the sp. */
#define RED_ZONE_BYTES 128

static uint64_t copy_address_of(const BcSnapshot *self)
{
    const BcArch *arch = bc_arch_native();
    return self->registers.values[arch->sp] - (arch->has_link_register ? 0 : RED_ZONE_BYTES);
}

static const BcPythonTrace *read_python(BcSnapshot *self, const BcTracee *thread)
{
    struct bc_python_process python;
    if (!bc_python_table_get(self->pythons, thread->process->pid, &python))
        return NULL;
    return bc_python_reader_read(self->reader, &python, thread->tid,
                                 thread->reading.ns_tid ?: thread->tid);
}

static size_t copy_go_pieces(BcSnapshot *self, const BcTracee *thread)
{
    if (!self->stack_bytes || !bc_image_has_go(thread->process->image))
        return 0;
    const BcTakenStack first = {
        .registers = &self->registers,
        .copy = self->stack,
        .copy_bytes = self->stack_bytes,
    };
    return bc_goroutines_copy(thread->tid, &first, self->go_pieces, sizeof self->go_pieces);
}

static void take(BcSnapshot *self, const BcTracee *thread)
{
    BcImage *image = thread->process->image;
    self->has_fresh_mappings = bc_image_is_urgent(image, self->registers.pc);
    if (self->has_fresh_mappings)
        bc_image_refresh(image, thread->tid, thread->reading.cpu, self->time_ns, true);

    self->has_stack =
        self->backtrace != BC_BACKTRACE_NONE && self->registers.known && bc_image_is_64_bit(image);
    self->stack_bytes = self->has_stack
                            ? bc_image_read_stack(image, thread->tid, copy_address_of(self),
                                                  self->stack, sizeof self->stack)
                            : 0;
    self->go_pieces_bytes = copy_go_pieces(self, thread);
    self->python = read_python(self, thread);
}

bool bc_snapshot_take_held(BcSnapshot *self, const BcTracee *thread, const BcMachine *machine)
{
    self->time_ns = bc_outbox_now_ns();
    self->registers = bc_machine_registers(machine);
    take(self, thread);
    return self->stack_bytes || bc_memory_may_read(thread->tid);
}

bool bc_snapshot_take_sleeper(BcSnapshot *self, BcTracee *thread)
{
    if (!bc_sleeper_read_registers(thread->process->pid, thread->tid, &self->registers))
        return false;
    self->time_ns = thread->last_event_ns = MAX(thread->last_event_ns, thread->states.until_ns);
    BcImage *image = thread->process->image;
    bc_image_refresh(image, thread->tid, thread->reading.cpu, self->time_ns,
                     bc_image_is_in_doubt(image));
    take(self, thread);
    self->has_fresh_mappings = true;

    BcReading after;
    return bc_reading_take_clocks(&after, &thread->files) &&
           !bc_reading_has_run_since(&after, &thread->reading);
}

static size_t follow_frame_pointers(BcSnapshot *self)
{
    const uint64_t base = copy_address_of(self);
    uint64_t record[2] = {self->registers.values[bc_arch_native()->fp]};
    size_t count = 1;
    for (uint64_t lowest = base; count < BC_MAX_USER_FRAMES; count++) {
        const uint64_t fp = record[0];
        if (fp < lowest || self->stack_bytes < sizeof record ||
            fp - base > self->stack_bytes - sizeof record)
            break;
        memcpy(record, self->stack + (fp - base), sizeof record);
        self->frames[count] = record[1];
        lowest = fp + sizeof record;
    }
    return count;
}

static BcTakenStack describe(BcSnapshot *self)
{
    BcTakenStack stack = {.user = self->frames, .n_user = 1};
    uint64_t fp;
    self->frames[0] = self->registers.pc;
    if (!self->has_stack) {
        stack.walk = self->backtrace == BC_BACKTRACE_NONE ? BC_WALK_LEAF_ONLY : BC_WALK_NO_RULE;
    } else if (self->backtrace == BC_BACKTRACE_FRAME_POINTERS &&
               bc_registers_get(&self->registers, bc_arch_native()->fp, &fp)) {
        stack.walk = BC_WALK_FRAME_POINTERS;
        stack.n_user = follow_frame_pointers(self);
    } else {
        stack = (BcTakenStack){
            .walk = BC_WALK_HANDED_OVER,
            .registers = &self->registers,
            .copy_address = copy_address_of(self),
            .copy = self->stack,
            .copy_bytes = self->stack_bytes,
            .more_pieces = self->go_pieces,
            .more_pieces_bytes = self->go_pieces_bytes,
        };
    }
    return stack;
}

bool bc_snapshot_report(BcSnapshot *self, const BcTracee *thread, unsigned samples,
                        BcOutbox *outbox)
{
    /* The thread has run on, so code that was replaced may have gone before the stop or after. */
    BcImage *image = thread->process->image;
    const uint32_t cpu = thread->reading.cpu;
    if (!self->has_fresh_mappings &&
        (bc_image_refresh(image, thread->tid, cpu, self->time_ns, false) ||
         bc_image_is_in_doubt(image)))
        return false;

    /* A nanosecond after its mappings, which may have been reported on another CPU. */
    BcTakenStack stack = describe(self);
    stack.purpose = samples ? BC_STACK_OF_SAMPLE : BC_STACK_OF_BLOCKING;
    stack.held_samples = samples;
    stack.python = self->python;
    bc_outbox_add_stack(outbox, cpu, self->time_ns + (samples > 0), thread->tid, &stack);
    return true;
}
