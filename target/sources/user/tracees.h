/* The threads that are traced, and the events of their births, execs, states and deaths.
 *
 * Only the tracing thread uses it. */
#pragma once

#include "target/sources/python-table.h"
#include "target/sources/user/image.h"
#include "target/sources/user/restart.h"
#include "target/sources/user/states.h"

/* Events are dated back by no more than this. */
#define BC_TRACEES_LAG_NS (60 * BC_NS_PER_MS)

typedef struct {
    uint32_t pid;
    unsigned n_threads;
    BcImage *image;

    /* The sampler's. */
    int64_t cpu_ns;
    int64_t unseen_cpu_ns; /* what it has used, less what its threads were seen to */
    uint64_t search_end;
} BcTracedProcess;

typedef struct {
    uint32_t tid;
    BcTracedProcess *process;
    BcThreadFiles files;
    BcReading reading; /* the latest */
    bool is_reported;  /* false for the command before its exec, and for a leader that has exited */
    bool is_seized;
    bool is_listening; /* in a stop of job control */
    BcRestart restart;

    BcStates states;
    int64_t last_event_ns;
    uint64_t explained_sleeps; /* those laid out, and the stops since */

    /* The sampler's. */
    GList link;
    GQueue *queue; /* that holds the link; or NULL */
    int64_t active_ns;
    int64_t asleep_ns;
    int64_t displaced_ns; /* when we took its CPU, on a clock that stands while we queue */
    int64_t unsampled_ns;
    bool is_interrupted;
    bool was_on_cpu;
    bool wait_lacks_python; /* its stack was taken while its process was not known to have any */
} BcTracee;

/* At its latest reading. Runnable stands also for running, and for a stop of ours. */
BcState bc_tracee_state(const BcTracee *thread);

typedef struct {
    BcOutbox *outbox;
    BcPythonTable *pythons;
    bool reports_threads;
    bool reports_states;
    GHashTable *threads;
    GHashTable *processes;
    int64_t closed_until_ns;
    int64_t hurries_until_ns;
} BcTracees;

typedef enum {
    BC_ORIGIN_FOUND,
    BC_ORIGIN_FORKED,
    BC_ORIGIN_HELD, /* our command, which joins at its exec */
} BcOrigin;

void bc_tracees_init(BcTracees *self, BcOutbox *outbox, BcPythonTable *pythons,
                     bool reports_threads, bool reports_states);
void bc_tracees_clear(BcTracees *self);

BcTracee *bc_tracees_find(const BcTracees *self, uint32_t tid);

/* Returns NULL for a thread that has died. `creator_pid` may be 0 for its parent. */
BcTracee *bc_tracees_add(BcTracees *self, uint32_t tid, BcOrigin origin, uint32_t creator_pid);

/* Reports a thread that may not be traced, whose state is therefore unknown. */
void bc_tracees_report_refused(BcTracees *self, uint32_t pid, uint32_t tid);

/* At the stop after its exec. A thread other than the leader has taken the leader's place. */
void bc_tracees_exec(BcTracees *self, BcTracee *thread);

/* Takes a new reading in: its times are then owed to the states, and a new name is reported. */
void bc_tracees_account(BcTracees *self, BcTracee *thread, const BcReading *reading);

/* Reports its states up to the reading's time. */
void bc_tracees_advance(BcTracees *self, BcTracee *thread, const BcStatesReading *reading);

/* Reports its death. A leader stays in the table until the rest of its process has gone. */
void bc_tracees_end(BcTracees *self, BcTracee *thread);
void bc_tracees_remove(BcTracees *self, BcTracee *thread);

/* Only the recorder can tell that a file is a Python, and stacks lack its frames until then. So
 * where the process has just mapped what may be one, events are briefly not held back. */
void bc_tracees_hurry_for_python(BcTracees *self, BcTracedProcess *process);

/* How far back events can now be dated: 0 in a hurry. */
int64_t bc_tracees_lag_ns(const BcTracees *self);

/* Lets the recorder go on to a little before this time. */
void bc_tracees_reach(BcTracees *self, int64_t time_ns);
