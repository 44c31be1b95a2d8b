/* Who woke whom, around one moment of one thread. Each call decodes a few windows, so it blocks.
 * Those that can fail return false where there is no answer, or if cancelled. */
#pragma once

#include "common/analysis/waits.h"
#include "common/model/timeline.h"

/* A search for a thread's previous or next wait gives up after this many stays. */
#define BC_WAKE_UP_REACH_STAYS 64

/* The whole wait that `stay` is or, if it is awake, the wait that it last came out of. */
bool bc_wake_up_behind(BcReport *report, const BcStay *stay, BcWait *wait, BcProgress *progress);

/* The waker's last moment awake before it ended `wait`. It fails unless that is a recorded thread.
 */
bool bc_wake_up_source(BcReport *report, const BcWait *wait, BcStay *stay, int64_t *time_ns);

/* The first whole waits that the stay's thread ended, in order, from `time_ns` until it next
 * blocked. For a wait, that is once it has woken. Fills up to `limit` and returns how many there
 * were in all. Their latencies are not filled in. */
size_t bc_wake_ups_ahead(BcReport *report, const BcStay *stay, int64_t time_ns, BcWait *waits,
                         size_t limit, BcProgress *progress);

/* The whole wait whose bc_wake_up_source() is this moment of `thread`. */
bool bc_wake_up_made_at(BcReport *report, uint32_t thread, int64_t time_ns, BcWait *wait,
                        BcProgress *progress);
