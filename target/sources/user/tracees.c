#include "target/sources/user/tracees.h"

#include "target/subject/procfs.h"

/* At least two ticks. */
#define HURRY_NS (12 * BC_NS_PER_MS)

static void free_process(void *data)
{
    BcTracedProcess *process = data;
    bc_image_free(process->image);
    g_free(process);
}

static void free_thread(void *data)
{
    BcTracee *thread = data;
    if (thread->queue)
        g_queue_unlink(thread->queue, &thread->link);
    bc_thread_files_close(&thread->files);
    g_free(thread);
}

void bc_tracees_init(BcTracees *self, BcOutbox *outbox, BcPythonTable *pythons,
                     bool reports_threads, bool reports_states)
{
    *self = (BcTracees){
        .outbox = outbox,
        .pythons = pythons,
        .reports_threads = reports_threads,
        .reports_states = reports_states,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
    };
}

void bc_tracees_clear(BcTracees *self)
{
    g_hash_table_unref(self->threads);
    g_hash_table_unref(self->processes);
}

BcTracee *bc_tracees_find(const BcTracees *self, uint32_t tid)
{
    return g_hash_table_lookup(self->threads, GUINT_TO_POINTER(tid));
}

BcState bc_tracee_state(const BcTracee *thread)
{
    switch (thread->reading.letter) {
    case 'R':
        return BC_STATE_RUNNABLE;
    case 't':
        return thread->is_listening ? BC_STATE_SLEEPING : BC_STATE_RUNNABLE;
    case 'D':
        return BC_STATE_UNINTERRUPTIBLE;
    default:
        return BC_STATE_SLEEPING;
    }
}

/* Each of a thread's events has a time of its own, as the stream orders those of two CPUs by no
 * more than that. An event with no time happens now. */
static void report(BcTracees *self, BcTracee *thread, BcEvent event, char *tail)
{
    event.time_ns = MAX(event.time_ns ?: bc_outbox_now_ns(), thread->last_event_ns + 1);
    event.tid = thread->tid;
    thread->last_event_ns = event.time_ns;
    if (self->reports_threads && thread->is_reported)
        bc_outbox_add(self->outbox, thread->reading.cpu, &event, tail);
    else
        g_free(tail);
}

static void report_name(BcTracees *self, BcTracee *thread, int64_t time_ns)
{
    BcEvent event = {.time_ns = time_ns, .kind = BC_EVENT_RENAME};
    g_strlcpy(event.rename.name, thread->reading.name, sizeof event.rename.name);
    report(self, thread, event, NULL);
}

static void introduce(BcTracees *self, BcTracee *thread, uint32_t creator_pid, uint32_t flags)
{
    BcEvent event = {
        .kind = BC_EVENT_TASK,
        .task = {0, thread->reading.pid, thread->reading.ns_tid, creator_pid, flags},
    };
    g_strlcpy(event.task.name, thread->reading.name, sizeof event.task.name);
    thread->is_reported = true;
    report(self, thread, event, NULL);

    const BcState state = flags & BC_TASK_TRACED ? bc_tracee_state(thread) : BC_STATE_UNKNOWN;
    event = (BcEvent){.time_ns = thread->last_event_ns, .kind = BC_EVENT_STATE, .state = {state}};
    report(self, thread, event, NULL);
    thread->states = (BcStates){thread->last_event_ns, bc_tracee_state(thread)};
}

static uint32_t traced_flag(const BcTracees *self)
{
    return self->reports_states ? BC_TASK_TRACED : 0;
}

static bool take_all(BcReading *reading, BcThreadFiles *files)
{
    return bc_reading_take_status(reading, files) && bc_reading_take_clocks(reading, files) &&
           bc_reading_take_state(reading, files);
}

static BcTracedProcess *join_process(BcTracees *self, uint32_t pid)
{
    BcTracedProcess *process = g_hash_table_lookup(self->processes, GUINT_TO_POINTER(pid));
    if (!process) {
        process = g_new(BcTracedProcess, 1);
        *process = (BcTracedProcess){.pid = pid, .image = bc_image_new(pid, self->outbox)};
        g_hash_table_insert(self->processes, GUINT_TO_POINTER(pid), process);
    }
    process->n_threads++;
    return process;
}

BcTracee *bc_tracees_add(BcTracees *self, uint32_t tid, BcOrigin origin, uint32_t creator_pid)
{
    BcTracee *thread = g_new(BcTracee, 1);
    *thread = (BcTracee){.tid = tid, .files = bc_thread_files(tid), .link.data = thread};
    BcReading *reading = &thread->reading;
    if (!take_all(reading, &thread->files) || bc_reading_is_dead(reading)) {
        free_thread(thread);
        return NULL;
    }
    thread->is_seized = true;
    thread->process = join_process(self, reading->pid);
    thread->explained_sleeps = origin == BC_ORIGIN_FORKED ? 0 : reading->sleeps;
    g_hash_table_insert(self->threads, GUINT_TO_POINTER(tid), thread);

    creator_pid = creator_pid ?: reading->parent_pid;
    if (origin == BC_ORIGIN_FORKED && tid == reading->pid)
        bc_python_table_fork(self->pythons, creator_pid, tid, bc_outbox_now_ns());
    if (origin == BC_ORIGIN_FORKED)
        introduce(self, thread, creator_pid, BC_TASK_FORKED | traced_flag(self));
    else if (origin == BC_ORIGIN_FOUND)
        introduce(self, thread, 0, traced_flag(self));
    return thread;
}

void bc_tracees_report_refused(BcTracees *self, uint32_t pid, uint32_t tid)
{
    BcTracee thread = {.tid = tid, .files = bc_thread_files(tid)};
    if (take_all(&thread.reading, &thread.files) && thread.reading.pid == pid)
        introduce(self, &thread, 0, 0);
    bc_thread_files_close(&thread.files);
}

void bc_tracees_account(BcTracees *self, BcTracee *thread, const BcReading *reading)
{
    const BcReading old = thread->reading;
    const int64_t cpu_ns = MAX(reading->cpu_ns - old.cpu_ns, 0);
    thread->reading = *reading;
    thread->unsampled_ns += cpu_ns;
    thread->process->unseen_cpu_ns -= cpu_ns;
    thread->states.owed_running_ns += cpu_ns;
    thread->states.owed_runnable_ns += MAX(reading->queued_ns - old.queued_ns, 0);
    if (reading->faults != old.faults)
        bc_image_suspect(thread->process->image);
    if (!g_str_equal(reading->name, old.name))
        report_name(self, thread, MAX(thread->states.until_ns, self->closed_until_ns));
}

void bc_tracees_advance(BcTracees *self, BcTracee *thread, const BcStatesReading *reading)
{
    BcStateChange changes[BC_MAX_STATE_CHANGES];
    thread->states.until_ns = MAX(thread->states.until_ns, self->closed_until_ns);
    const size_t count = bc_states_advance(&thread->states, reading, changes);
    for (size_t i = 0; i < count && self->reports_states; i++) {
        const BcEvent event = {
            .time_ns = changes[i].time_ns, .kind = BC_EVENT_STATE, .state = {changes[i].state}};
        report(self, thread, event, NULL);
    }
}

/* The thread is stopped or dead, so its accounts are whole. */
static void settle(BcTracees *self, BcTracee *thread)
{
    BcReading reading = thread->reading;
    if (take_all(&reading, &thread->files))
        bc_tracees_account(self, thread, &reading);
    const bool has_slept = reading.sleeps > thread->explained_sleeps + bc_reading_is_dead(&reading);
    thread->explained_sleeps = reading.sleeps;
    bc_tracees_advance(self, thread,
                       &(BcStatesReading){bc_outbox_now_ns(), BC_STATE_RUNNABLE, has_slept, true});
}

static void replace_leader(BcTracees *self, BcTracee *thread)
{
    const uint32_t pid = thread->process->pid;
    BcTracee *leader = bc_tracees_find(self, pid);
    if (leader)
        bc_tracees_remove(self, leader);
    g_hash_table_steal(self->threads, GUINT_TO_POINTER(thread->tid));
    g_hash_table_insert(self->threads, GUINT_TO_POINTER(pid), thread);
    thread->tid = pid;
}

static void report_exec(BcTracees *self, BcTracee *thread, uint32_t old_tid)
{
    size_t bytes = 0;
    char *args = bc_procfs_read(&bytes, "/proc/%u/cmdline", thread->tid);
    const BcExecEvent exec = {old_tid, MIN(bytes, BC_MAX_ARGS_BYTES), bytes > BC_MAX_ARGS_BYTES};
    report(self, thread, (BcEvent){.kind = BC_EVENT_NEW_IMAGE}, NULL);
    report(self, thread, (BcEvent){.kind = BC_EVENT_EXEC, .exec = exec}, args);
    thread->states.until_ns = thread->last_event_ns;
    thread->states.state = BC_STATE_RUNNING;
}

void bc_tracees_exec(BcTracees *self, BcTracee *thread)
{
    BcTracedProcess *process = thread->process;
    const uint32_t old_tid = thread->tid;
    if (old_tid != process->pid) {
        bc_thread_files_close(&thread->files);
        thread->files = bc_thread_files(process->pid);
    }
    settle(self, thread);
    if (old_tid != process->pid)
        replace_leader(self, thread);
    if (!thread->is_reported) {
        thread->reading.letter = 'R';
        introduce(self, thread, 0, BC_TASK_RUNNING | traced_flag(self));
    }
    bc_python_table_set(self->pythons, process->pid, NULL, bc_outbox_now_ns());
    report_exec(self, thread, old_tid);
    thread->restart = (BcRestart){0};
    bc_image_free(process->image);
    process->image = bc_image_new(process->pid, self->outbox);
}

void bc_tracees_end(BcTracees *self, BcTracee *thread)
{
    if (!thread->is_reported)
        return;
    settle(self, thread);
    report(self, thread, (BcEvent){.kind = BC_EVENT_SWITCH, .change = {0, BC_LEFT_DEAD}}, NULL);
    thread->is_reported = false;
}

void bc_tracees_remove(BcTracees *self, BcTracee *thread)
{
    BcTracedProcess *process = thread->process;
    g_hash_table_remove(self->threads, GUINT_TO_POINTER(thread->tid));
    if (--process->n_threads == 0)
        g_hash_table_remove(self->processes, GUINT_TO_POINTER(process->pid));
}

void bc_tracees_hurry_for_python(BcTracees *self, BcTracedProcess *process)
{
    if (bc_image_take_python_hint(process->image) &&
        !bc_python_table_get(self->pythons, process->pid, NULL))
        self->hurries_until_ns = bc_outbox_now_ns() + HURRY_NS;
}

int64_t bc_tracees_lag_ns(const BcTracees *self)
{
    return bc_outbox_now_ns() < self->hurries_until_ns ? 0 : BC_TRACEES_LAG_NS;
}

void bc_tracees_reach(BcTracees *self, int64_t time_ns)
{
    self->closed_until_ns = MAX(self->closed_until_ns, time_ns - bc_tracees_lag_ns(self));
    bc_outbox_close_until(self->outbox, self->closed_until_ns);
}
