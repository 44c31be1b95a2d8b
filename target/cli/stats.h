/* What the parts of `bpfcollect stats` share. They all print to standard output. */
#pragma once

#include "common/analysis/functions.h"
#include "common/analysis/thread-times.h"
#include "common/model/stacks.h"

typedef enum {
    BC_STATS_SUMMARY,
    BC_STATS_FUNCTIONS,
    BC_STATS_THREADS,
    BC_STATS_WAITS,
} BcStatsReport;

typedef struct {
    uint32_t index;
    const BcThread *thread;
    const BcProcess *process;
    BcThreadTimes times;
    int64_t blocked_ns;
} BcStatsThread;

typedef struct {
    const BcSelection *selection;
    BcReport *report;
    int64_t top; /* as given: negative where it was not, and 0 for no limit */

    GArray *threads;   /* BcStatsThread, busiest first */
    GArray *functions; /* BcFunctionWeight, hottest first */
    uint64_t samples;
    uint64_t switches;
    int64_t running_ns;
    int64_t throttled_ns;
    uint64_t stack_ends[BC_STACK_END_UNKNOWN + 1];
} BcStats;

/* How many rows a list may have. */
static inline size_t bc_stats_limit(const BcStats *self, size_t usual)
{
    if (self->top < 0)
        return usual;
    return self->top ? (size_t)self->top : SIZE_MAX;
}

void bc_stats_print_json(const BcStats *self, BcStatsReport which);
void bc_stats_print_text(const BcStats *self, BcStatsReport which);
void bc_stats_print_waits(const BcStats *self);
