/* Decides which of a thread's stacks a reading of its Python frames holds for.
 *
 * A wait gets a reading that was made wholly within it, which is exact. A sample or a waker gets
 * the nearest one that no sleep parts it from, if the thread ran only briefly between the two.
 * Any other stack gets none. Call these in time order. */
#pragma once

#include "target/sources/perf/outbox.h"

/* One thread's. All zeros is its start. */
typedef struct {
    bool is_asleep;
    int64_t since_ns; /* that it has been asleep, or awake */
    BcPerfTicket wait;

    /* Its own clock stands while it queues for a CPU, as its frames do. */
    int64_t preempted_ns; /* 0 unless it does now */
    int64_t queued_ns;

    GBytes *latest;    /* since it woke, or NULL */
    int64_t latest_ns; /* on its own clock */

    /* The last few of its stacks since that reading. */
    struct {
        BcPerfTicket ticket;
        int64_t time_ns; /* on its own clock */
    } stacks[16];
    unsigned n_stacks;
} BcPerfPythonMatch;

/* Also for an exec, or a loss of records. */
void bc_perf_python_match_clear(BcPerfPythonMatch *self);

/* `wait` is the ticket of the wait's stack, or zeros. */
void bc_perf_python_match_sleep(BcPerfPythonMatch *self, int64_t time_ns, BcPerfTicket wait);
void bc_perf_python_match_preempt(BcPerfPythonMatch *self, int64_t time_ns);
void bc_perf_python_match_run(BcPerfPythonMatch *self, int64_t time_ns);

/* That of a sample or a waker. */
void bc_perf_python_match_add_stack(BcPerfPythonMatch *self, BcPerfOutbox *outbox,
                                    BcPerfTicket ticket);

/* Steals the payload of the BC_PERF_RECORD_PYTHON. */
void bc_perf_python_match_add_reading(BcPerfPythonMatch *self, BcPerfOutbox *outbox,
                                      BcPerfRecord *record);
