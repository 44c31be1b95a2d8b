/* Puts a thread's Python frames in order among its native ones.
 *
 * Each C call of the evaluation loop runs one group of Python frames, and is replaced by it. Groups
 * and calls are paired by counting, so where an exact trace has the wrong number of groups, the
 * stack stays native. */
#pragma once

#include "common/format/rows.h"
#include "kernel-bpf/record.h"
#include "target/stream/python-trace.h"

/* What a native frame is to Python. */
typedef enum {
    BC_NATIVE_EVALUATES = 1 << 0,
    BC_NATIVE_AWAITS_GIL = 1 << 1,
    BC_NATIVE_IS_GREENLET = 1 << 2,
} BcNativeRole;

typedef enum {
    BC_STRAND_NATIVE,
    BC_STRAND_PYTHON,
    BC_STRAND_GIL, /* stands for no code: it labels the wait */
} BcStrandKind;

typedef struct {
    uint16_t kind;  /* BcStrandKind */
    uint16_t index; /* among the native frames, or the trace's */
} BcStrand;

typedef enum {
    BC_WEAVE_NO_PYTHON, /* the thread was in no Python code */
    BC_WEAVE_DONE,
    BC_WEAVE_UNREAD, /* it was, and the trace is missing or failed */
    BC_WEAVE_UNFIT,
    BC_N_WEAVE_OUTCOMES,
} BcWeaveOutcome;

#define BC_MAX_STRANDS (BC_MAX_USER_FRAMES + BC_MAX_PYTHON_FRAMES + 1)

typedef struct {
    BcWeaveOutcome outcome;
    BcStackEnd end;
    bool awaits_gil;
    size_t count;
    BcStrand strands[BC_MAX_STRANDS]; /* leaf first */
} BcWeave;

/* `roles` has BcNativeRole for each native frame, leaf first. `trace` may be NULL. */
void bc_weave(BcWeave *self, const uint8_t *roles, size_t n_native, BcStackEnd end,
              const BcPythonTrace *trace);
