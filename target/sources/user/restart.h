/* Hides the EINTR that tracing causes.
 *
 * The kernel restarts most calls after a stop, but not epoll_wait and its kind. They fail when a
 * sample races with their start, and on any ignored signal, which only a traced thread is woken
 * for. Such a call is rewound, and so made again with the same arguments. If a handler is then to
 * run, the EINTR is put back.
 *
 * A repeated call would start its timeout afresh. So it is followed to its end, by system call
 * stops, and is ended by the tracer when the first timeout is due.
 *
 * A stop also cuts a long read of zeros or random bytes short. That is made again, undisturbed. */
#pragma once

#include "target/sources/user/machine.h"
#include "target/sources/user/reading.h"

typedef enum {
    BC_RESTART_NONE,
    BC_RESTART_REWOUND,
    BC_RESTART_ENTERED,
} BcRestartPhase;

typedef struct {
    BcRestartPhase phase;
    int64_t deadline_ns; /* at which to interrupt the call; or 0 */
    bool is_redoing;     /* a read that was cut short */
    uint64_t rewound_pc;
    uint64_t handled_sp; /* of the code that a handler last interrupted */

    /* The wait that it was last seen in. */
    int64_t asleep_since_ns; /* 0 once that is known to be over */
    uint64_t sleeps;
    BcSystemCall call;
} BcRestart;

typedef struct {
    BcMachine *machine;
    BcThreadFiles *files;
    int64_t time_ns;
    int signal; /* that is about to be delivered; or 0 */
    bool is_system_call_stop;
} BcRestartStop;

/* Call it at each stop but those of forks and execs. Returns whether it rewound a call. */
bool bc_restart_handle_stop(BcRestart *self, const BcRestartStop *stop);

/* The thread was seen in a new wait, or to have left it. */
void bc_restart_note_wait(BcRestart *self, uint32_t tid, int64_t time_ns, uint64_t sleeps);
void bc_restart_note_run(BcRestart *self);

/* Whether to resume the thread with PTRACE_SYSCALL. */
static inline bool bc_restart_is_following(const BcRestart *self)
{
    return self->phase != BC_RESTART_NONE;
}

static inline bool bc_restart_is_ending_redo(const BcRestart *self)
{
    return self->is_redoing && self->phase == BC_RESTART_ENTERED;
}
