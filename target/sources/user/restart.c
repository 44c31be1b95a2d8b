#include "target/sources/user/restart.h"

#include "common/base/span.h"
#include "target/subject/procfs.h"

#include <linux/major.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Newer than some headers, and the same on both architectures. */
#define CALL_PIDFD_OPEN 434
#define CALL_PIDFD_GETFD 438
#define CALL_IO_URING_ENTER 426
#define CALL_EPOLL_PWAIT2 441

/* With /dev/full and /dev/random between them. */
#define ZERO_MINOR 5
#define URANDOM_MINOR 9

#define MAX_TIMEOUT_S (INT64_MAX / 4 / BC_NS_PER_S)

typedef enum {
    NO_TIMEOUT, /* or none that is in the arguments */
    MILLISECONDS,
    TIMESPEC,
    RECEIVING, /* these two are options of the socket */
    SENDING,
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
    {SYS_accept, RECEIVING, 0, -EAGAIN},
    {SYS_accept4, RECEIVING, 0, -EAGAIN},
    {SYS_connect, SENDING, 0, -EINPROGRESS},
    {SYS_read, RECEIVING, 0, -EAGAIN},
    {SYS_readv, RECEIVING, 0, -EAGAIN},
    {SYS_recvfrom, RECEIVING, 0, -EAGAIN},
    {SYS_recvmsg, RECEIVING, 0, -EAGAIN},
    {SYS_recvmmsg, RECEIVING, 0, -EAGAIN},
    {SYS_write, SENDING, 0, -EAGAIN},
    {SYS_writev, SENDING, 0, -EAGAIN},
    {SYS_sendto, SENDING, 0, -EAGAIN},
    {SYS_sendmsg, SENDING, 0, -EAGAIN},
    {SYS_sendmmsg, SENDING, 0, -EAGAIN},
    {SYS_sendfile, SENDING, 0, -EAGAIN},
    {SYS_splice},
};

static const Repeatable *find_repeatable(long number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(repeatables); i++)
        if (repeatables[i].number == number)
            return &repeatables[i];
    return NULL;
}

/* Borrowing another's descriptor needs Linux 5.6, and containers' filters may deny it. */
static int64_t socket_timeout_ns(uint32_t tid, int remote_fd, int option)
{
    const int pidfd = (int)syscall(CALL_PIDFD_OPEN, bc_procfs_status_number(tid, "Tgid"), 0);
    if (pidfd < 0)
        return -1;
    const int fd = (int)syscall(CALL_PIDFD_GETFD, pidfd, remote_fd, 0);
    close(pidfd);
    if (fd < 0)
        return -1;
    struct timeval time = {0};
    getsockopt(fd, SOL_SOCKET, option, &time, &(socklen_t){sizeof time});
    close(fd);
    return (MIN(time.tv_sec, MAX_TIMEOUT_S) * BC_NS_PER_S + time.tv_usec * BC_NS_PER_US) ?: -1;
}

/* Negative for none. */
static int64_t timeout_ns_of(const Repeatable *kind, const BcSystemCall *call, uint32_t tid)
{
    const uint64_t argument = call->args[kind->timeout_argument];
    if (kind->timeout == MILLISECONDS)
        return (int32_t)argument * BC_NS_PER_MS;
    if (kind->timeout == RECEIVING || kind->timeout == SENDING)
        return socket_timeout_ns(tid, (int)argument,
                                 kind->timeout == SENDING ? SO_SNDTIMEO : SO_RCVTIMEO);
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
    self->is_redoing = false;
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
    if (bc_machine_result(machine) != -EINTR || !bc_machine_get_ended_call(machine, &call))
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

static bool is_memory_device(uint32_t tid, uint64_t fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/fd/%u", tid, (uint32_t)fd);
    struct stat file;
    return stat(path, &file) == 0 && S_ISCHR(file.st_mode) && major(file.st_rdev) == MEM_MAJOR &&
           minor(file.st_rdev) >= ZERO_MINOR && minor(file.st_rdev) <= URANDOM_MINOR;
}

/* Zeros and random bytes can be asked for again, with nothing lost. */
static bool redo_short_read(BcRestart *self, const BcRestartStop *stop)
{
    BcMachine *machine = stop->machine;
    const long count = bc_machine_result(machine);
    BcSystemCall call;
    if (count <= 0 || stop->is_system_call_stop || !bc_machine_is_at_call(machine) ||
        !bc_machine_get_ended_call(machine, &call) || bc_machine_has_lost_argument(machine, &call))
        return false;
    const bool is_short = call.number == SYS_getrandom
                              ? (uint64_t)count < call.args[1]
                              : call.number == SYS_read && (uint64_t)count < call.args[2] &&
                                    is_memory_device(machine->tid, call.args[0]);
    if (!is_short)
        return false;
    bc_machine_rewind(machine, &call);
    self->phase = BC_RESTART_REWOUND;
    self->is_redoing = true;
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
    if (self->phase == BC_RESTART_REWOUND && !self->is_redoing &&
        bc_machine_pc(machine) == self->rewound_pc)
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
    if (!may_be_handlers && (rewind_broken_call(self, stop) || redo_short_read(self, stop)))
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
