/* How a thread spent a range of time, exactly: summaries for the middle, events for the edges. */
#pragma once

#include "common/analysis/selection.h"

typedef struct {
    int64_t state_ns[BC_N_STATES];
    uint64_t samples;
    uint64_t voluntary_switches;
    uint64_t involuntary_switches;
} BcThreadTimes;

/* Over the whole capture this reads no events; otherwise it may decode two windows. */
BcThreadTimes bc_thread_times_within(BcReport *report, uint32_t thread, BcSpan range);

typedef struct {
    uint32_t thread;
    BcThreadTimes times;
} BcTimedThread;

/* Returns BcTimedThread for each selected thread that was alive in the range, busiest first, or
 * NULL if cancelled. */
GArray *bc_thread_times_list(const BcSelection *selection, BcProgress *progress);
