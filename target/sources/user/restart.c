#include "target/sources/user/restart.h"

#include "common/base/span.h"
#include "target/subject/procfs.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

/* Newer than some headers, and the same on both architectures. */
#define CALL_IO_URING_ENTER 426
#define CALL_EPOLL_PWAIT2 441

#define MAX_TIMEOUT_S (INT64_MAX / 4 / BC_NS_PER_S)

typedef enum {
    NO_TIMEOUT, /* or none that is in the arguments */
    MILLISECONDS,
    TIMESPEC,
} TimeoutKind;

/* A call that has done nothing when it gives EINTR. */
typedef struct {
    long number;
    TimeoutKind timeout;
    int timeout_argument;
    long timeout_result;
} Repeatable;

static const Repeatable repeatables[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, MILLISECONDS, 3, 0},
#endif
    {SYS_epoll_pwait, MILLISECONDS, 3, 0},
    {CALL_EPOLL_PWAIT2, TIMESPEC, 3, 0},
    {SYS_rt_sigtimedwait, TIMESPEC, 2, -EAGAIN},
    {SYS_semtimedop, TIMESPEC, 3, -EAGAIN},
    {SYS_io_getevents, TIMESPEC, 4, 0},
    {SYS_semop},
    {CALL_IO_URING_ENTER},

    /* On a socket with SO_RCVTIMEO or SO_SNDTIMEO. */
    {SYS_accept},
    {SYS_accept4},
    {SYS_connect},
    {SYS_read},
    {SYS_readv},
    {SYS_recvfrom},
    {SYS_recvmsg},
    {SYS_recvmmsg},
    {SYS_write},
    {SYS_writev},
    {SYS_sendto},
    {SYS_sendmsg},
    {SYS_sendmmsg},
    {SYS_sendfile},
    {SYS_splice},
};

static const Repeatable *find_repeatable(long number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(repeatables); i++)
        if (repeatables[i].number == number)
            return &repeatables[i];
    return NULL;
}

/* Negative for none. */
static int64_t timeout_ns_of(const Repeatable *kind, const BcSystemCall *call, uint32_t tid)
{
    const uint64_t argument = call->args[kind->timeout_argument];
    if (kind->timeout == MILLISECONDS)
        return (int32_t)argument * BC_NS_PER_MS;
    if (kind->timeout == NO_TIMEOUT || !argument)
        return -1;
    const long seconds = ptrace(PTRACE_PEEKDATA, tid, argument, 0);
    const long nanoseconds = ptrace(PTRACE_PEEKDATA, tid, argument + sizeof seconds, 0);
    if (seconds < 0 || seconds > MAX_TIMEOUT_S || nanoseconds < 0 || nanoseconds >= BC_NS_PER_S)
        return -1;
    return seconds * BC_NS_PER_S + nanoseconds;
}

static void stop_following(BcRestart *self)
{
    self->phase = BC_RESTART_NONE;
    self->deadline_ns = 0;
}

static bool is_the_seen_wait(const BcRestart *self, const BcRestartStop *stop,
                             const BcSystemCall *call)
{
    const BcSystemCall *seen = &self->call;
    BcReading status;
    return self->asleep_since_ns && seen->number == call->number && seen->sp == call->sp &&
           seen->pc == call->pc &&
           memcmp(seen->args + 1, call->args + 1, sizeof call->args - sizeof *call->args) == 0 &&
           bc_reading_take_status(&status, stop->files) && status.sleeps == self->sleeps + 1;
}

static uint64_t find_only_epoll_fd(uint32_t tid)
{
    g_autoptr(GArray) fds = bc_procfs_descriptors(tid);
    uint64_t found = BC_LOST_ARGUMENT;
    for (size_t i = 0; i < fds->len; i++) {
        const uint32_t fd = g_array_index(fds, uint32_t, i);
        g_autofree char *path = g_strdup_printf("/proc/%u/fd/%u", tid, fd);
        g_autofree char *file = g_file_read_link(path, NULL);
        if (g_strcmp0(file, "anon_inode:[eventpoll]") != 0)
            continue;
        if (found != BC_LOST_ARGUMENT)
            return BC_LOST_ARGUMENT;
        found = fd;
    }
    return found;
}

/* Returns false where the first argument is lost for good. */
static bool complete_call(const BcRestart *self, uint32_t tid, bool was_seen, BcSystemCall *call)
{
    if (call->args[0] != BC_LOST_ARGUMENT)
        return true;
    if (was_seen)
        call->args[0] = self->call.args[0];
    else if (call->number == SYS_epoll_pwait || call->number == CALL_EPOLL_PWAIT2)
        call->args[0] = find_only_epoll_fd(tid);
    return call->args[0] != BC_LOST_ARGUMENT;
}

static bool rewind_broken_call(BcRestart *self, const BcRestartStop *stop)
{
    BcMachine *machine = stop->machine;
    BcSystemCall call;
    if (!bc_machine_get_broken_call(machine, &call))
        return false;
    const Repeatable *kind = find_repeatable(call.number);
    const bool was_seen = is_the_seen_wait(self, stop, &call);
    if (!kind || !complete_call(self, machine->tid, was_seen, &call))
        return false;

    /* The call's start is not known, only a time by which it had started. So it never ends early.
     */
    const int64_t timeout_ns = timeout_ns_of(kind, &call, machine->tid);
    if (self->phase == BC_RESTART_NONE && timeout_ns >= 0)
        self->deadline_ns = (was_seen ? self->asleep_since_ns : stop->time_ns) + timeout_ns;
    bc_machine_rewind(machine, &call);
    self->rewound_pc = bc_machine_pc(machine);
    self->phase = BC_RESTART_REWOUND;
    if (self->deadline_ns && stop->time_ns >= self->deadline_ns) {
        bc_machine_skip(machine, kind->timeout_result);
        stop_following(self);
    }
    return true;
}

static bool is_caught(const BcRestartStop *stop)
{
    BcReading status;
    return stop->signal && bc_reading_take_status(&status, stop->files) &&
           status.caught_signals >> (stop->signal - 1) & 1;
}

static void let_handler_interrupt(BcRestart *self, BcMachine *machine)
{
    if (self->phase == BC_RESTART_REWOUND && bc_machine_pc(machine) == self->rewound_pc)
        bc_machine_skip(machine, -EINTR);
    stop_following(self);

    /* Elsewhere the registers tell a handler's return from a call's. */
#if defined(__aarch64__)
    self->handled_sp = bc_machine_sp(machine);
#endif
}

bool bc_restart_handle_stop(BcRestart *self, const BcRestartStop *stop)
{
    if (is_caught(stop)) {
        let_handler_interrupt(self, stop->machine);
        return false;
    }
    if (self->phase == BC_RESTART_REWOUND) {
        if (stop->is_system_call_stop)
            self->phase = BC_RESTART_ENTERED;
        return false;
    }
    const bool may_be_handlers =
        self->phase == BC_RESTART_NONE && self->handled_sp == bc_machine_sp(stop->machine);
    if (!may_be_handlers && rewind_broken_call(self, stop))
        return true;
    stop_following(self);
    return false;
}

void bc_restart_note_wait(BcRestart *self, uint32_t tid, int64_t time_ns, uint64_t sleeps)
{
    self->asleep_since_ns = bc_sleeper_read_call(tid, tid, &self->call) ? time_ns : 0;
    self->sleeps = sleeps;
    if (self->asleep_since_ns && self->call.sp == self->handled_sp)
        self->handled_sp = 0;
}

void bc_restart_note_run(BcRestart *self)
{
    self->asleep_since_ns = 0;
}
