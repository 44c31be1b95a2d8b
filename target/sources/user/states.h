/* Lays a thread's accounted times out as states, for a source that sees no switches.
 *
 * Between two readings the kernel says how long the thread ran and how long it queued for a CPU,
 * but not when. Each is drawn as one stretch, and what is left was blocked. Time that does not fit
 * is owed to the next interval, so the totals are the kernel's although the edges are estimates. */
#pragma once

#include "common/format/rows.h"

typedef struct {
    int64_t until_ns; /* all before this is laid out */
    BcState state;    /* from then on */
    int64_t owed_running_ns;
    int64_t owed_runnable_ns; /* negative while a wait was shown and is not yet accounted */
} BcStates;

typedef struct {
    int64_t time_ns;
    BcState state;
} BcStateChange;

#define BC_MAX_STATE_CHANGES 4

/* What a reading says of the interval that it ends. */
typedef struct {
    int64_t time_ns;
    BcState state;   /* now; runnable stands also for running */
    bool has_slept;  /* at some time in the interval */
    bool is_settled; /* it has just left a CPU, or is blocked, so its accounts are up to date */
    bool ran_first;  /* it was waiting for a CPU at the end */
} BcStatesReading;

/* Add the times to `owed_*` first. Returns the number of changes. A blocked one starts a wait. */
size_t bc_states_advance(BcStates *self, const BcStatesReading *reading,
                         BcStateChange changes[BC_MAX_STATE_CHANGES]);
