/* What a report knows about one moment of one thread, in parts, so that the first can be shown
 * while the next is found: the facts, their causes, and the wake-ups around them. Each blocks. */
#pragma once

#include "common/analysis/meanwhile.h"
#include "common/analysis/thread-times.h"
#include "common/analysis/wake-ups.h"

#define BC_MAX_RIVALS 5
#define BC_MAX_CHAIN 6
#define BC_MAX_WOKEN 4

typedef struct {
    uint32_t thread;
    int64_t time_ns;
    bool has_stay, has_sample, has_wait;
    BcStay stay;
    BcSampleRow sample;
    BcWait wait; /* see bc_wake_up_behind(); a sample has none */
} BcInspection;

/* Of the stay that holds `time_ns`, or of the sample at exactly that time. */
BcInspection bc_inspect_stay(BcReport *report, uint32_t thread, int64_t time_ns,
                             BcProgress *progress);
BcInspection bc_inspect_sample(BcReport *report, uint32_t thread, int64_t time_ns);

/* The thread's sample that is nearest to `time_ns`, and no further than `reach_ns` from it. */
bool bc_sample_nearest(BcReport *report, uint32_t thread, int64_t time_ns, int64_t reach_ns,
                       BcSampleRow *sample);

/* A thread that ran while another was ready to. */
typedef struct {
    uint32_t thread;
    int64_t ns;
    int64_t first_ns; /* a moment at which it did */
} BcRival;

typedef struct {
    /* For a wait, what its waker did meanwhile. For a running stay, what the thread itself did. */
    BcMeanwhile heaviest;
    BcThreadTimes waker_times;

    /* For a ready stay: the CPU that it went on to get, or else its last, and who had that. */
    uint32_t cpu;
    BcRival rivals[BC_MAX_RIVALS]; /* longest first */
    size_t n_rivals;
    int64_t unclaimed_ns; /* no recorded thread ran there */
} BcCauses;

/* They are incomplete if it is cancelled. */
BcCauses bc_causes_find(BcReport *report, const BcInspection *inspection, BcProgress *progress);

typedef struct {
    /* The inspection's wait, then the one that its waker last came out of, and so on. */
    BcWait chain[BC_MAX_CHAIN];
    size_t n_chain;

    BcWait woken[BC_MAX_WOKEN]; /* see bc_wake_ups_ahead(); from the stay's start */
    size_t n_woken;             /* may be more than are listed */
} BcRelay;

BcRelay bc_relay_find(BcReport *report, const BcInspection *inspection, BcProgress *progress);
