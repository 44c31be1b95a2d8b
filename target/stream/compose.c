#include "target/stream/compose.h"

#include <string.h>

static uint8_t *put(void *tail, const void *data, size_t bytes)
{
    return bytes ? mempcpy(tail, data, bytes) : tail;
}

void bc_compose_stack(BcStream *stream, int64_t time_ns, uint32_t tid, const BcTakenStack *stack)
{
    const size_t n_kernel = MIN(stack->n_kernel, BC_MAX_KERNEL_FRAMES);
    const size_t n_user = MIN(stack->n_user, BC_MAX_USER_FRAMES);
    const size_t copy_bytes = stack->registers ? MIN(stack->copy_bytes, BC_MAX_COPY_BYTES) : 0;
    const size_t first_bytes = copy_bytes ? bc_stack_piece_size(copy_bytes) : 0;
    const size_t more_bytes = stack->registers ? stack->more_pieces_bytes : 0;
    const size_t pieces_bytes = first_bytes + more_bytes;
    const size_t python_bytes = stack->python ? stack->python->bytes : 0;
    const size_t tail_bytes = (n_kernel + n_user) * sizeof(uint64_t) +
                              (stack->registers ? sizeof(BcRegisters) : 0) + pieces_bytes +
                              python_bytes;
    BcEvent *event =
        bc_stream_add(stream, BC_EVENT_STACK, time_ns, tid, sizeof(BcStackEvent) + tail_bytes);
    event->stack = (BcStackEvent){
        .pieces_bytes = pieces_bytes,
        .python_bytes = python_bytes,
        .woken_tid = stack->woken_tid,
        .n_kernel = n_kernel,
        .n_user = n_user,
        .purpose = stack->purpose,
        .walk = stack->walk,
        .held_samples = stack->held_samples,
    };
    uint8_t *tail = put(BC_EVENT_TAIL(event, stack), stack->kernel, n_kernel * sizeof(uint64_t));
    tail = put(tail, stack->user, n_user * sizeof(uint64_t));
    if (stack->registers)
        tail = put(tail, stack->registers, sizeof(BcRegisters));
    if (copy_bytes) {
        BcStackPiece *piece = (BcStackPiece *)tail;
        *piece = (BcStackPiece){stack->copy_address, copy_bytes};
        memcpy(piece->data, stack->copy, copy_bytes);
    }
    tail = put(tail + first_bytes, stack->more_pieces, more_bytes);
    put(tail, stack->python, python_bytes);
}

void bc_compose_mapping(BcStream *stream, int64_t time_ns, uint32_t pid,
                        const BcMappingEvent *mapping, const char *path)
{
    const size_t path_bytes = strlen(path) + 1;
    BcEvent *event =
        bc_stream_add(stream, BC_EVENT_MAPPING, time_ns, pid, sizeof *mapping + path_bytes);
    event->mapping = *mapping;
    memcpy(BC_EVENT_TAIL(event, mapping), path, path_bytes);
}

void bc_compose_exec(BcStream *stream, int64_t time_ns, uint32_t tid, const BcExecEvent *exec,
                     const char *args)
{
    BcEvent *event =
        bc_stream_add(stream, BC_EVENT_EXEC, time_ns, tid, sizeof *exec + exec->args_bytes);
    event->exec = *exec;
    put(BC_EVENT_TAIL(event, exec), args, exec->args_bytes);
}
