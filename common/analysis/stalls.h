/* Groups waits by thread and stack, and tells stalls from threads that merely have nothing to do.
 *
 * The longest waits are mostly idle ones. A stall is a wait that a recorded thread ended, and that
 * is on a lock, or lasts 1 ms or more and some ten times the median for its thread and stack. */
#pragma once

#include "common/analysis/waits.h"

typedef enum {
    BC_WAIT_ON_LOCK,
    BC_WAIT_UNUSUAL,
    BC_WAIT_ROUTINE,
    BC_WAIT_ON_TIMER,
    BC_WAIT_NOT_ENDED,
} BcWaitKind;

static inline bool bc_wait_kind_is_stall(BcWaitKind kind)
{
    return kind <= BC_WAIT_UNUSUAL;
}

typedef struct {
    BcWaitKind kind;
    BcWaitTotals totals;
    BcWait longest; /* gives the group's thread and stack */
} BcWaitGroup;

/* Returns BcWaitGroup, stalls first and then by time blocked, or NULL if cancelled. */
GArray *bc_stalls_group_waits(const BcSelection *selection, BcWaitTotals *totals,
                              BcProgress *progress);
