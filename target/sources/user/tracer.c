#include "target/sources/user/tracer.h"

#include "common/base/error.h"
#include "target/sources/user/sampler.h"
#include "target/subject/procfs.h"
#include "target/subject/reaper.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPTIONS                                                                            \
    (PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
     PTRACE_O_TRACESYSGOOD)
#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)

/* To sleep until a thread on another CPU stops would hold it for as long as we take to wake. */
#define SPIN_NS (60 * BC_NS_PER_US)
#define LAST_STOPS_NS (200 * BC_NS_PER_MS)
#define MAX_THREAD_SCANS 8

/* In a long tick, stops are looked for this often. */
#define LOOK_INTERVAL_NS (500 * BC_NS_PER_US)

struct BcTracer {
    BcTracees tracees;
    BcSampler *sampler;
    BcWatchdog *watchdog;
    int drain_fd;
    timer_t timer;
    int64_t next_tick_ns;
    int64_t looked_ns;
    BcTracerCounts counts; /* atomic */
};

BcTracer *bc_tracer_new(const BcTracerOptions *options, BcOutbox *outbox)
{
    BcTracer *self = g_new0(BcTracer, 1);
    bc_tracees_init(&self->tracees, outbox, options->pythons, options->reports_threads,
                    options->reports_states);
    self->sampler = bc_sampler_new(&self->tracees, options->sample_hz, options->backtrace);
    self->watchdog = bc_watchdog_new();
    self->drain_fd = options->drain_fd;
    return self;
}

void bc_tracer_free(BcTracer *self)
{
    bc_tracees_clear(&self->tracees);
    bc_sampler_free(self->sampler);
    bc_watchdog_free(self->watchdog);
    g_free(self);
}

BcWatchdog *bc_tracer_watchdog(BcTracer *self)
{
    return self->watchdog;
}

BcTracerCounts bc_tracer_counts(BcTracer *self)
{
    return (BcTracerCounts){g_atomic_int_get(&self->counts.restarted_calls),
                            g_atomic_int_get(&self->counts.refused_threads),
                            g_atomic_int_get(&self->counts.privileged_execs),
                            bc_sampler_closed_samples(self->sampler)};
}

static BcTracee *find_or_add(BcTracer *self, uint32_t tid, BcOrigin origin, uint32_t creator_pid)
{
    BcTracee *thread = bc_tracees_find(&self->tracees, tid);
    if (!thread && (thread = bc_tracees_add(&self->tracees, tid, origin, creator_pid)))
        bc_sampler_watch(self->sampler, thread);
    return thread;
}

static uint32_t event_message(uint32_t tid)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
    return message;
}

static void count_lost_privilege(BcTracer *self, uint32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/exe", pid);
    struct stat file;
    if (geteuid() != 0 && stat(path, &file) == 0 && file.st_mode & (S_ISUID | S_ISGID))
        g_atomic_int_inc(&self->counts.privileged_execs);
}

static void handle_exec(BcTracer *self, uint32_t pid)
{
    /* After a change of ids, Linux takes no request until the stop has been waited for. */
    siginfo_t info;
    waitid(P_PID, pid, &info, WSTOPPED | WNOHANG | __WALL);
    BcTracee *thread = bc_tracees_find(&self->tracees, event_message(pid))
                           ?: find_or_add(self, pid, BC_ORIGIN_FOUND, 0);
    if (thread) {
        const bool joins = !thread->is_reported;
        thread->explained_sleeps++;
        thread->is_interrupted = false;
        bc_tracees_exec(&self->tracees, thread);
        if (joins)
            thread->active_ns = 0;
        bc_sampler_watch(self->sampler, thread);
    }
    count_lost_privilege(self, pid);
    ptrace(PTRACE_CONT, pid, 0, 0);
}

static void resume(uint32_t tid, const BcTracee *thread, int event, int signal)
{
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
        ptrace(PTRACE_LISTEN, tid, 0, 0);
    else
        ptrace(thread && bc_restart_is_following(&thread->restart) ? PTRACE_SYSCALL : PTRACE_CONT,
               tid, 0, event || signal == SYSTEM_CALL_STOP ? 0 : signal);
}

static void handle_stop(BcTracer *self, uint32_t tid, int event, int signal)
{
    /* A new thread's first stop can come before its creator's. */
    BcTracee *thread = find_or_add(self, tid, BC_ORIGIN_FORKED, 0);
    BcMachine machine;
    if (!thread || !bc_machine_read(&machine, tid)) {
        resume(tid, NULL, event, signal);
        return;
    }
    thread->explained_sleeps++;
    thread->is_listening = event == PTRACE_EVENT_STOP && signal != SIGTRAP;

    /* Any stop ends an interrupt. A call that is made again is sampled only at its end. */
    const bool is_sample = thread->is_interrupted || bc_restart_is_ending_redo(&thread->restart);
    thread->is_interrupted = false;
    if (is_sample)
        bc_sampler_take(self->sampler, thread, &machine);

    const bool is_at_call = signal == SYSTEM_CALL_STOP;
    const BcRestartStop stop = {&machine, &thread->files, bc_outbox_now_ns(),
                                event || is_at_call ? 0 : signal, is_at_call};
    if (event && event != PTRACE_EVENT_STOP)
        find_or_add(self, event_message(tid), BC_ORIGIN_FORKED, thread->process->pid);
    else if (bc_restart_handle_stop(&thread->restart, &stop))
        g_atomic_int_inc(&self->counts.restarted_calls);

    resume(tid, thread, event, signal);
    bc_sampler_watch(self->sampler, thread);
    if (is_sample)
        bc_sampler_finish(self->sampler, thread);
}

static void forget(BcTracer *self, BcTracee *thread)
{
    bc_tracees_end(&self->tracees, thread);
    bc_tracees_remove(&self->tracees, thread);
}

static void handle_death(BcTracer *self, uint32_t tid)
{
    BcTracee *thread = bc_tracees_find(&self->tracees, tid);
    if (thread)
        bc_tracees_end(&self->tracees, thread);
    const bool is_ours = !thread || thread->reading.parent_pid == (uint32_t)getpid();
    if (thread)
        bc_tracees_remove(&self->tracees, thread);
    bc_reaper_reap((pid_t)tid);
    if (is_ours)
        eventfd_write(self->drain_fd, 1);
}

/* Handles one stop or death, of `tid` or with 0 of any thread. Returns false if there was none.
 *
 * A stop is only peeked at. Its signal then stays with the thread, and is delivered even if we are
 * killed before we pass it on. */
static bool handle_next(BcTracer *self, uint32_t tid, int flags)
{
    siginfo_t info = {0};
    if (waitid(tid ? P_PID : P_ALL, tid, &info, WEXITED | WNOWAIT | __WALL | flags) != 0 ||
        !info.si_pid)
        return false;
    if (info.si_code != CLD_TRAPPED)
        handle_death(self, info.si_pid);
    else if (info.si_status >> 8 == PTRACE_EVENT_EXEC)
        handle_exec(self, info.si_pid);
    else
        handle_stop(self, info.si_pid, info.si_status >> 8, info.si_status & 0xff);
    return true;
}

static void await_stop(uint32_t tid, void *data)
{
    BcTracer *self = data;
    const int64_t start_ns = bc_outbox_now_ns();
    while (tid && !handle_next(self, tid, WNOHANG) && bc_outbox_now_ns() - start_ns < SPIN_NS)
        continue;
    if (start_ns - self->looked_ns < LOOK_INTERVAL_NS)
        return;
    while (handle_next(self, 0, WNOHANG) && bc_outbox_now_ns() - start_ns < LOOK_INTERVAL_NS)
        continue;
    self->looked_ns = bc_outbox_now_ns();
}

static void greet_watchdog(BcTracer *self)
{
    for (uint32_t tid; (tid = bc_watchdog_greet(self->watchdog));) {
        BcTracee *thread = bc_tracees_find(&self->tracees, tid);
        if (thread)
            forget(self, thread);
    }
}

void bc_tracer_step(BcTracer *self)
{
    greet_watchdog(self);

    /* The timer's signal ends either wait. */
    do {
        const bool is_late = bc_outbox_now_ns() >= self->next_tick_ns;
        if (!handle_next(self, 0, is_late ? WNOHANG : 0) && !is_late && errno == ECHILD)
            pause();
    } while (bc_outbox_now_ns() < self->next_tick_ns);

    self->looked_ns = bc_outbox_now_ns();
    const int64_t tick_ns = bc_sampler_tick_ns(self->sampler);
    const int64_t due_ns = self->looked_ns - (self->looked_ns - self->next_tick_ns) % tick_ns;
    bc_sampler_tick(self->sampler, due_ns, await_stop, self);
    if (!bc_tracees_lag_ns(&self->tracees))
        eventfd_write(self->drain_fd, 1);
    self->next_tick_ns += ((bc_outbox_now_ns() - self->next_tick_ns) / tick_ns + 1) * tick_ns;
}

bool bc_tracer_add_held(BcTracer *self, uint32_t pid)
{
    return ptrace(PTRACE_SEIZE, pid, 0, OPTIONS) == 0 && find_or_add(self, pid, BC_ORIGIN_HELD, 0);
}

/* Returns whether the thread was traced already. */
static bool seize(BcTracer *self, uint32_t tid)
{
    BcTracee *thread = bc_tracees_find(&self->tracees, tid);
    if (thread && thread->is_seized)
        return true;
    if (ptrace(PTRACE_SEIZE, tid, 0, OPTIONS) == 0 &&
        (thread = find_or_add(self, tid, BC_ORIGIN_FOUND, 0)))
        thread->is_seized = true;
    return false;
}

/* Its creator may have made it ours, before its first stop tells us so. */
static void report_if_refused(BcTracer *self, uint32_t pid, uint32_t tid)
{
    BcProcStat stat;
    if (!bc_tracees_find(&self->tracees, tid) && bc_procfs_stat(pid, tid, &stat) &&
        stat.state != BC_STATE_ABSENT &&
        bc_procfs_status_number(tid, "TracerPid") != (uint32_t)syscall(SYS_gettid)) {
        g_atomic_int_inc(&self->counts.refused_threads);
        bc_tracees_report_refused(&self->tracees, pid, tid);
    }
}

void bc_tracer_add_process(BcTracer *self, uint32_t pid)
{
    /* A thread that is not yet seized can start another unseen, and an exec can fail a seize. */
    bool is_whole = pid == (uint32_t)getpid();
    for (int scan = 1; !is_whole && scan <= MAX_THREAD_SCANS; scan++) {
        g_autoptr(GArray) tids = bc_procfs_threads(pid);
        is_whole = true;
        for (size_t i = 0; i < tids->len; i++) {
            is_whole &= seize(self, g_array_index(tids, uint32_t, i));
            if (scan == MAX_THREAD_SCANS)
                report_if_refused(self, pid, g_array_index(tids, uint32_t, i));
            await_stop(0, self);
        }
    }
}

static void seize_again(BcTracer *self)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint32_t));
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, self->tracees.processes);
    for (void *process; g_hash_table_iter_next(&iter, NULL, &process);)
        g_array_append_val(pids, ((BcTracedProcess *)process)->pid);
    if (!pids->len)
        return;
    g_autoptr(GArray) descendants = bc_procfs_descendants(pids);
    g_array_append_vals(pids, descendants->data, descendants->len);
    for (size_t i = 0; i < pids->len; i++)
        bc_tracer_add_process(self, g_array_index(pids, uint32_t, i));

    g_autoptr(GList) threads = g_hash_table_get_values(self->tracees.threads);
    for (const GList *link = threads; link; link = link->next)
        if (!((BcTracee *)link->data)->is_seized)
            forget(self, link->data);
}

static void on_tick(int signal)
{
}

static struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / BC_NS_PER_S, ns % BC_NS_PER_S};
}

bool bc_tracer_begin(BcTracer *self, GError **error)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_tick}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);

    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (timer_create(CLOCK_MONOTONIC, &event, &self->timer) != 0)
        return bc_fail_errno(error, errno, "cannot make the sampling timer");
    const int64_t tick_ns = bc_sampler_tick_ns(self->sampler);
    self->next_tick_ns = bc_outbox_now_ns() + tick_ns;
    timer_settime(self->timer, TIMER_ABSTIME,
                  &(struct itimerspec){timespec_of(tick_ns), timespec_of(self->next_tick_ns)},
                  NULL);
    seize_again(self);
    return true;
}

static gboolean is_interrupted(void *tid, void *thread, void *data)
{
    return ((BcTracee *)thread)->is_interrupted && ((BcTracee *)thread)->is_reported;
}

static void let_go(void *tid, void *data, void *unused)
{
    BcTracee *thread = data;
    thread->is_seized = thread->is_interrupted = thread->is_listening = false;
    thread->restart = (BcRestart){0};
}

void bc_tracer_end(BcTracer *self)
{
    /* An interrupt that is left behind can still break a call, with nobody to restart it. */
    const int64_t end_ns = bc_outbox_now_ns() + LAST_STOPS_NS;
    while (bc_outbox_now_ns() < end_ns) {
        const bool must_wait = g_hash_table_find(self->tracees.threads, is_interrupted, NULL);
        if (!handle_next(self, 0, must_wait ? 0 : WNOHANG) && !must_wait)
            break;
    }
    timer_delete(self->timer);
    g_hash_table_foreach(self->tracees.threads, let_go, NULL);
}
