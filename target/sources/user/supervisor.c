#include "target/sources/user/supervisor.h"

#include "target/subject/reaper.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_SLICE_NS 100000

static const int caught_signals[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

struct BcSupervisor {
    BcTracer *tracer;
    GThread *thread;
    struct sigaction old_actions[G_N_ELEMENTS(caught_signals)];
    struct sigaction old_child_action;

    GMutex lock;
    GCond changed;
    uint32_t held_pid;
    GArray *pids; /* still to seize */
    bool is_busy; /* with those */
    bool is_ending;
    GError *error;
};

typedef struct {
    void (*func)(void *data);
    void *data;
    GAsyncQueue *done;
    int tid; /* atomic */
} Errand;

static int stop_signal; /* atomic: the one that this process has yet to obey */

static void *run_errand(void *data)
{
    Errand *errand = data;
    g_atomic_int_set(&errand->tid, (int)syscall(SYS_gettid));
    errand->func(errand->data);
    g_async_queue_push(errand->done, errand);
    return NULL;
}

void bc_supervisor_run_thread(void (*func)(void *data), void *data, BcWatchdog *watchdog)
{
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    Errand errand = {func, data, done};
    GThread *thread = g_thread_new("bc-trace", run_errand, &errand);
    while (watchdog && !g_async_queue_timeout_pop(done, BC_WATCHDOG_INTERVAL_US))
        bc_watchdog_check(watchdog, g_atomic_int_get(&errand.tid));
    g_thread_join(thread);

    /* A join returns earlier in the thread's exit than its tracees are let go. */
    for (int i = 0; i < 10000 && syscall(SYS_tgkill, getpid(), errand.tid, 0) == 0; i++)
        g_usleep(50);
}

/* From Linux 6.12, a short slice lets a thread that wakes run at once. It takes no privilege. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {sizeof attributes, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime_ns = SHORTEST_SLICE_NS};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* Returns whether to go on. */
static bool serve_requests(BcSupervisor *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->held_pid && !bc_tracer_add_held(self->tracer, self->held_pid))
        self->is_ending =
            !bc_refuse(&self->error, BC_CALL_PTRACE_OWN, errno, "cannot trace the command");
    for (size_t i = 0; i < self->pids->len; i++)
        bc_tracer_add_process(self->tracer, g_array_index(self->pids, uint32_t, i));
    self->held_pid = 0;
    g_array_set_size(self->pids, 0);
    if (self->is_busy)
        g_cond_signal(&self->changed);
    self->is_busy = false;
    return !self->is_ending;
}

static void trace(void *data)
{
    BcSupervisor *self = data;
    ask_for_short_slices();
    g_autoptr(GError) error = NULL;
    if (bc_tracer_begin(self->tracer, &error)) {
        while (serve_requests(self) && !g_atomic_int_get(&stop_signal))
            bc_tracer_step(self->tracer);
        bc_tracer_end(self->tracer);
        return;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->error = g_steal_pointer(&error);
    self->is_ending = true;
    g_cond_signal(&self->changed);
}

static void on_job_control(int number)
{
    g_atomic_int_set(&stop_signal, number == SIGCONT ? 0 : number);
}

static void obey_stop_signal(void)
{
    const int number = g_atomic_int_get(&stop_signal);
    if (!number)
        return;
    struct sigaction ours;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    if (g_atomic_int_compare_and_exchange(&stop_signal, number, 0))
        raise(number);
    sigaction(number, &ours, NULL);
}

static bool is_ending(BcSupervisor *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->is_ending;
}

static void *supervise(void *data)
{
    BcSupervisor *self = data;
    do {
        bc_supervisor_run_thread(trace, self, bc_tracer_watchdog(self->tracer));
        obey_stop_signal();
    } while (!is_ending(self));
    return NULL;
}

static void take_signals(BcSupervisor *self)
{
    const struct sigaction action = {.sa_handler = on_job_control, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(caught_signals); i++) {
        sigaction(caught_signals[i], NULL, &self->old_actions[i]);
        if (self->old_actions[i].sa_handler == SIG_DFL)
            sigaction(caught_signals[i], &action, NULL);
    }

    /* Or each sample would wake the main thread. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP},
              &self->old_child_action);
}

/* With the lock held. */
static void await_requests(BcSupervisor *self)
{
    self->is_busy = true;
    while (self->is_busy && !self->is_ending)
        g_cond_wait(&self->changed, &self->lock);
}

BcSupervisor *bc_supervisor_new(BcTracer *tracer, uint32_t held_pid, const GArray *pids,
                                GError **error)
{
    BcSupervisor *self = g_new0(BcSupervisor, 1);
    self->tracer = tracer;
    self->held_pid = held_pid;
    self->pids = g_array_copy((GArray *)pids);
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    take_signals(self);
    bc_reaper_set_tracing(true);

    g_mutex_lock(&self->lock);
    self->thread = g_thread_new("bc-supervise", supervise, self);
    await_requests(self);
    GError *failure = g_steal_pointer(&self->error);
    g_mutex_unlock(&self->lock);
    if (!failure)
        return self;
    g_propagate_error(error, failure);
    bc_supervisor_free(self);
    return NULL;
}

void bc_supervisor_add_process(BcSupervisor *self, uint32_t pid)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_array_append_val(self->pids, pid);
    await_requests(self);
}

void bc_supervisor_free(BcSupervisor *self)
{
    g_mutex_lock(&self->lock);
    self->is_ending = true;
    g_mutex_unlock(&self->lock);
    g_thread_join(self->thread);

    bc_reaper_set_tracing(false);
    sigaction(SIGCHLD, &self->old_child_action, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(caught_signals); i++)
        sigaction(caught_signals[i], &self->old_actions[i], NULL);
    g_clear_error(&self->error);
    g_array_unref(self->pids);
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->lock);
    g_free(self);
}
