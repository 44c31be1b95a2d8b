/* What each wait's waker was doing during the wait, which is usually the wait's cause. */
#pragma once

#include "common/analysis/waits.h"

#define BC_MEANWHILE_STACKS 3

typedef struct {
    uint32_t stack; /* BC_NO_INDEX for waits without one */
    bool is_wait;
    int64_t ns; /* on a CPU, its samples times the sampling period */
} BcActivity;

typedef struct {
    BcActivity heaviest[BC_MEANWHILE_STACKS];
    uint32_t count; /* 0 where the waker is not a recorded thread */
} BcMeanwhile;

/* Returns one for each of `waits`, or NULL if cancelled. It reads the events once for them all. Use
 * g_free(). */
BcMeanwhile *bc_meanwhile_find(BcReport *report, const BcWait *waits, size_t n_waits,
                               BcProgress *progress);

/* The same, but stacks for which bc_stack_summarize() gives the same `n_frames` count as one. */
BcMeanwhile *bc_meanwhile_find_summarized(BcReport *report, const BcWait *waits, size_t n_waits,
                                          size_t n_frames, BcProgress *progress);
