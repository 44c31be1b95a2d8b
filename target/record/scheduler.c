#include "target/record/scheduler.h"

typedef struct {
    uint32_t tid;
    uint32_t thread_id;
    BcState state;
    uint32_t cpu;
} Reading;

struct BcScheduler {
    BcWriter *writer;
    BcRoster *roster;
    bool is_started;
    int64_t start_ns;
    int64_t now_ns;

    int64_t lost_until_ns;
    GArray *cpus_lost_until_ns; /* by CPU */
    bool has_unknown;
    GArray *readings;
    int64_t readings_from_ns;
    int64_t readings_until_ns;

    uint64_t early_wakeups;
    uint64_t unseen_wakeups;
};

BcScheduler *bc_scheduler_new(BcWriter *writer, BcRoster *roster)
{
    BcScheduler *self = g_new0(BcScheduler, 1);
    self->writer = writer;
    self->roster = roster;
    self->readings = g_array_new(false, false, sizeof(Reading));
    self->cpus_lost_until_ns = g_array_new(false, true, sizeof(int64_t));
    return self;
}

void bc_scheduler_free(BcScheduler *self)
{
    g_array_unref(self->readings);
    g_array_unref(self->cpus_lost_until_ns);
    g_free(self);
}

/* During a loss, only a run on another CPU is sure to be seen ending. */
static bool may_end_unseen(const BcScheduler *self, BcState state, uint32_t cpu)
{
    const GArray *ends_ns = self->cpus_lost_until_ns;
    return self->now_ns < self->lost_until_ns &&
           (state != BC_STATE_RUNNING ||
            (cpu < ends_ns->len && self->now_ns < g_array_index(ends_ns, int64_t, cpu)));
}

static void set_state(BcScheduler *self, BcLiveThread *thread, BcState state, uint32_t cpu)
{
    if (may_end_unseen(self, state, cpu))
        state = BC_STATE_UNKNOWN;
    thread->state = state;
    thread->cpu = cpu;
    thread->since_ns = self->now_ns;
    thread->may_be_running = thread->was_seen_waking = false;
    if (bc_state_is_blocked(state)) {
        thread->lacks_wait_stack = true;
        thread->was_woken_by_thread = false;
        thread->lock_holder = 0;
    }
    if (self->is_started)
        bc_writer_set_state(self->writer, thread->track, state, cpu);
}

void bc_scheduler_start(BcScheduler *self, int64_t time_ns)
{
    self->is_started = true;
    self->start_ns = self->now_ns = time_ns;
    g_autoptr(GPtrArray) threads = bc_roster_list_threads(self->roster);
    for (size_t i = 0; i < threads->len; i++) {
        const BcLiveThread *thread = threads->pdata[i];
        bc_writer_set_state(self->writer, thread->track, thread->state, thread->cpu);
    }
}

void bc_scheduler_introduce(BcScheduler *self, BcLiveThread *thread, BcState state, uint32_t cpu,
                            bool may_be_running)
{
    set_state(self, thread, thread->is_traced ? state : BC_STATE_UNKNOWN, cpu);
    thread->may_be_running = may_be_running && thread->state == BC_STATE_RUNNABLE;
}

static void apply_readings(BcScheduler *self)
{
    for (size_t i = 0; i < self->readings->len; i++) {
        const Reading *reading = &g_array_index(self->readings, Reading, i);
        BcLiveThread *thread = bc_roster_thread(self->roster, reading->tid);
        if (!thread || thread->row.id != reading->thread_id || thread->state != BC_STATE_UNKNOWN)
            continue;
        if (reading->state == BC_STATE_ABSENT)
            bc_roster_end_thread(self->roster, thread);
        else
            bc_scheduler_introduce(self, thread, reading->state, reading->cpu, true);
    }
    g_array_set_size(self->readings, 0);
}

void bc_scheduler_advance(BcScheduler *self, int64_t time_ns)
{
    self->now_ns = MAX(self->now_ns, time_ns);
    if (self->is_started)
        bc_writer_advance(self->writer, self->now_ns - self->start_ns);
    if (self->readings->len && self->now_ns >= self->readings_until_ns)
        apply_readings(self);
}

static void set_waker(BcScheduler *self, BcLiveThread *thread, BcWakerRow waker)
{
    thread->was_woken_by_thread = waker.kind == BC_WAKER_THREAD;
    if (thread->was_woken_by_thread || !thread->lock_holder)
        bc_writer_set_waker(self->writer, thread->track, &waker);
}

void bc_scheduler_run(BcScheduler *self, BcLiveThread *thread, uint32_t cpu, bool is_switch)
{
    if (!thread->is_traced || (thread->state == BC_STATE_RUNNING && thread->cpu == cpu))
        return;
    if (thread->may_be_running && !is_switch && self->is_started)
        bc_writer_correct_to_running(self->writer, thread->track, cpu);

    if (bc_state_is_blocked(thread->state) && self->is_started) {
        if (thread->was_woken_early)
            set_waker(self, thread, thread->waker);
        *(thread->was_woken_early ? &self->early_wakeups : &self->unseen_wakeups) += 1;
    }
    thread->was_woken_early = false;
    set_state(self, thread, BC_STATE_RUNNING, cpu);
}

void bc_scheduler_leave(BcScheduler *self, BcLiveThread *thread, uint32_t cpu, enum bc_left_as left)
{
    bc_scheduler_run(self, thread, cpu, false);
    switch (left) {
    case BC_LEFT_DEAD:
        bc_roster_end_thread(self->roster, thread);
        break;
    case BC_LEFT_RUNNABLE:
    case BC_LEFT_UNSEEN:
        set_state(self, thread, BC_STATE_RUNNABLE, cpu);
        break;
    case BC_LEFT_UNINTERRUPTIBLE:
        set_state(self, thread, BC_STATE_UNINTERRUPTIBLE, cpu);
        break;
    case BC_LEFT_SLEEPING:
        set_state(self, thread, BC_STATE_SLEEPING, cpu);
        break;
    case BC_LEFT_UNKNOWN:
        set_state(self, thread, BC_STATE_UNKNOWN, cpu);
        break;
    case BC_LEFT_WAKING:
        set_state(self, thread, BC_STATE_SLEEPING, cpu);
        bc_scheduler_wake(self, thread, thread->was_woken_early ? thread->waker : (BcWakerRow){0});
        thread->was_seen_waking = true;
        break;
    }
}

void bc_scheduler_wake(BcScheduler *self, BcLiveThread *thread, BcWakerRow waker)
{
    const bool is_blocked = bc_state_is_blocked(thread->state) || thread->was_seen_waking;
    thread->was_woken_early = thread->state == BC_STATE_RUNNING;
    thread->waker = is_blocked || thread->was_woken_early ? waker : (BcWakerRow){0};
    if (is_blocked && self->is_started)
        set_waker(self, thread, waker);
    if (is_blocked || thread->state == BC_STATE_UNKNOWN)
        set_state(self, thread, BC_STATE_RUNNABLE, thread->cpu);
}

void bc_scheduler_set_throttled(BcScheduler *self, BcLiveThread *thread, bool is_throttled)
{
    if (!bc_state_is_ready(thread->state))
        return;
    thread->state = is_throttled ? BC_STATE_THROTTLED : BC_STATE_RUNNABLE;
    thread->may_be_running = false;
    if (self->is_started)
        bc_writer_set_state(self->writer, thread->track, thread->state, thread->cpu);
}

void bc_scheduler_set_wait_stack(BcScheduler *self, BcLiveThread *thread, uint32_t stack,
                                 uint32_t lock_holder)
{
    if (!thread->lacks_wait_stack)
        return;
    thread->lacks_wait_stack = false;
    bc_writer_set_wait_stack(self->writer, thread->track, stack);
    thread->lock_holder = lock_holder;
    if (lock_holder && !thread->was_woken_by_thread)
        bc_writer_set_waker(self->writer, thread->track,
                            &(BcWakerRow){BC_WAKER_THREAD, lock_holder});
}

void bc_scheduler_set_waker_stack(BcScheduler *self, BcLiveThread *woken, uint32_t stack)
{
    if (woken->was_woken_early || woken->waker.kind != BC_WAKER_THREAD)
        return;
    BcWakerRow waker = woken->waker;
    waker.stack = stack;
    bc_writer_set_waker(self->writer, woken->track, &waker);
}

void bc_scheduler_lose(BcScheduler *self, uint32_t cpu, int64_t until_ns)
{
    GArray *ends_ns = self->cpus_lost_until_ns;
    g_array_set_size(ends_ns, MAX(ends_ns->len, cpu + 1));
    g_array_index(ends_ns, int64_t, cpu) = until_ns;
    self->lost_until_ns = MAX(self->lost_until_ns, until_ns);

    g_autoptr(GPtrArray) threads = bc_roster_list_threads(self->roster);
    for (size_t i = 0; i < threads->len; i++) {
        BcLiveThread *thread = threads->pdata[i];
        if (thread->state == BC_STATE_RUNNING && thread->cpu != cpu)
            continue;
        set_state(self, thread, BC_STATE_UNKNOWN, thread->cpu);
        thread->lacks_wait_stack = thread->was_woken_early = false;
    }
    self->has_unknown = true;
    if (self->now_ns >= self->readings_from_ns)
        g_array_set_size(self->readings, 0);
}

void bc_scheduler_read_unknown(BcScheduler *self, int64_t (*now_ns)(void *data), void *data)
{
    if (!self->has_unknown || self->readings->len || !bc_procfs_is_ours())
        return;
    self->has_unknown = false;
    self->readings_from_ns = now_ns(data);

    g_autoptr(GPtrArray) threads = bc_roster_list_threads(self->roster);
    for (size_t i = 0; i < threads->len; i++) {
        const BcLiveThread *thread = threads->pdata[i];
        BcProcStat stat = {.state = BC_STATE_ABSENT};
        if (thread->state != BC_STATE_UNKNOWN || !thread->row.tid)
            continue;
        bc_procfs_stat(thread->process->pid, thread->row.tid, &stat);
        const Reading reading = {thread->tid, thread->row.id, stat.state, stat.cpu};
        g_array_append_val(self->readings, reading);
    }
    self->readings_until_ns = now_ns(data);
}

void bc_scheduler_describe(const BcScheduler *self, BcCatalog *catalog)
{
    bc_catalog_set_counter(catalog, "wakeups_before_switch", self->early_wakeups);
    bc_catalog_set_counter(catalog, "wakeups_unseen", self->unseen_wakeups);
}
