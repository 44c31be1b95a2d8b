/* Adds the events that have a tail, for the sources that do not get them ready made from BPF. */
#pragma once

#include "target/stream/stream.h"

/* A stack as a source took it. With `registers`, the recorder unwinds it in the copied memory. */
typedef struct {
    enum bc_stack_purpose purpose;
    enum bc_walk walk;
    uint32_t woken_tid;
    uint8_t held_samples;   /* see BcStackEvent */
    const uint64_t *kernel; /* leaf first, as are the user's */
    size_t n_kernel;
    const uint64_t *user;
    size_t n_user;
    const BcRegisters *registers; /* for BC_WALK_HANDED_OVER */
    uint64_t copy_address;
    const void *copy;
    size_t copy_bytes;       /* at most BC_MAX_COPY_BYTES */
    const void *more_pieces; /* further BcStackPiece, end to end */
    size_t more_pieces_bytes;
    const BcPythonTrace *python; /* or NULL */
} BcTakenStack;

#define BC_MAX_COPY_BYTES (4U << 20)

void bc_compose_stack(BcStream *stream, int64_t time_ns, uint32_t tid, const BcTakenStack *stack);

void bc_compose_mapping(BcStream *stream, int64_t time_ns, uint32_t pid,
                        const BcMappingEvent *mapping, const char *path);

/* `args` has each argument with a NUL, and may be empty where they are not known. */
void bc_compose_exec(BcStream *stream, int64_t time_ns, uint32_t tid, const BcExecEvent *exec,
                     const char *args);
