#include "target/sources/perf/python-watch.h"

#include "target/python/frames/reader.h"
#include "target/sources/perf/python-roots.h"
#include "target/sources/python-table.h"
#include "target/subject/memory.h"
#include "target/subject/procfs.h"

/* With the time that a round takes, a little less than the usual period of the samples. */
#define REST_US 850

/* Where drains have ceased, the rings must be left to overflow, so that memory stays flat. */
#define LONGEST_DRAIN_GAP_NS (100 * BC_NS_PER_MS)

/* A thread can return from the frame that is being read. */
#define MAX_TRIES 4

#define MAX_KNOWN_THREADS 65536

struct BcPerfPythonWatch {
    const BcLiveSource *live;
    BcPerfIntake *intake;
    bool sees_sleeps; /* of every thread that has samples */
    bool has_wait_stacks;
    BcPythonTable *pythons;

    GMutex *lock; /* for all below */
    GCond changed;
    GThread *thread; /* from the first Python on */
    bool is_stopped;
    int64_t drained_ns;
    BcPythonReader *reader;
    BcPerfPythonRoots roots;
    GHashTable *due;     /* pids by tid */
    GHashTable *ns_tids; /* by tid */
    bool was_refused;
};

static int64_t now_ns(const BcPerfPythonWatch *self)
{
    return self->live->now_ns(self->live->data);
}

/* A wait's stack comes just before its switch, and only a reading after both is sure. */
static bool calls_for_reading(const BcPerfPythonWatch *self, const BcPerfRecord *record)
{
    if (record->kind == BC_PERF_RECORD_SWITCH_OUT)
        return self->has_wait_stacks && !record->was_preempted;
    return record->kind == BC_PERF_RECORD_SAMPLE && record->payload &&
           record->role != BC_PERF_WAIT_STACKS;
}

/* Records come here as they are pulled, which across CPUs is not in order. */
static void notice(const BcPerfRecord *record, void *data)
{
    BcPerfPythonWatch *self = data;
    if (calls_for_reading(self, record)) {
        if (bc_python_table_get(self->pythons, record->pid, NULL))
            g_hash_table_insert(self->due, GUINT_TO_POINTER(record->tid),
                                GUINT_TO_POINTER(record->pid));
    } else if (record->kind == BC_PERF_RECORD_FORK) {
        g_hash_table_remove(self->ns_tids, GUINT_TO_POINTER(record->other_tid));
        if (record->other_pid == record->other_tid)
            bc_python_table_fork(self->pythons, record->pid, record->other_pid, record->time_ns);
    } else if (record->kind == BC_PERF_RECORD_EXEC) {
        bc_python_table_set(self->pythons, record->pid, NULL, record->time_ns);
    }
}

static uint32_t ns_tid_of(BcPerfPythonWatch *self, uint32_t tid)
{
    uint32_t ns_tid = GPOINTER_TO_UINT(g_hash_table_lookup(self->ns_tids, GUINT_TO_POINTER(tid)));
    if (ns_tid)
        return ns_tid;
    if (g_hash_table_size(self->ns_tids) >= MAX_KNOWN_THREADS)
        g_hash_table_remove_all(self->ns_tids);
    ns_tid = bc_procfs_status_number(tid, "NSpid") ?: tid;
    g_hash_table_insert(self->ns_tids, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(ns_tid));
    return ns_tid;
}

static bool is_awake(uint32_t pid, uint32_t tid)
{
    BcProcStat stat;
    return bc_procfs_stat(pid, tid, &stat) && stat.state == BC_STATE_RUNNABLE;
}

/* Returns whether to try again. */
static bool try_to_read(BcPerfPythonWatch *self, const struct bc_python_process *python,
                        uint32_t pid, uint32_t tid, bool is_last_try)
{
    const uint32_t ns_tid = ns_tid_of(self, tid);
    const int64_t start_ns = now_ns(self);
    BcPythonTrace *trace = bc_python_reader_read(self->reader, python, tid, ns_tid);
    if (trace->end == BC_PYTHON_FAILED) {
        const bool may_read = bc_memory_may_read(tid);
        self->was_refused |= !may_read;
        return may_read;
    }
    trace->may_lack_root = bc_perf_python_roots_doubt(&self->roots, trace);
    if (trace->may_lack_root && !is_last_try)
        return true;
    BcPerfRecord reading = {
        .time_ns = now_ns(self),
        .kind = BC_PERF_RECORD_PYTHON,
        .pid = pid,
        .tid = tid,
        .value = start_ns,
    };
    reading.is_asleep = !self->sees_sleeps && !is_awake(pid, tid);
    bc_perf_intake_add_reading(self->intake, reading, trace);
    return false;
}

static gboolean read_thread(void *tid, void *pid, void *data)
{
    BcPerfPythonWatch *self = data;
    struct bc_python_process python;
    bool is_wanted = bc_python_table_get(self->pythons, GPOINTER_TO_UINT(pid), &python);
    for (int tries = 1; is_wanted && tries <= MAX_TRIES; tries++)
        is_wanted = try_to_read(self, &python, GPOINTER_TO_UINT(pid), GPOINTER_TO_UINT(tid),
                                tries == MAX_TRIES);
    return true;
}

static void make_round(BcPerfPythonWatch *self)
{
    bc_perf_intake_pull(self->intake);
    g_hash_table_foreach_remove(self->due, read_thread, self);
}

static void *watch(void *data)
{
    BcPerfPythonWatch *self = data;
    g_mutex_lock(self->lock);
    while (!self->is_stopped) {
        if (bc_python_table_is_empty(self->pythons)) {
            g_cond_wait(&self->changed, self->lock);
            continue;
        }
        if (now_ns(self) - self->drained_ns < LONGEST_DRAIN_GAP_NS)
            make_round(self);
        g_mutex_unlock(self->lock);
        g_usleep(REST_US);
        g_mutex_lock(self->lock);
    }
    g_mutex_unlock(self->lock);
    return NULL;
}

BcPerfPythonWatch *bc_perf_python_watch_new(const BcPerfScene *scene, const BcLiveSource *live,
                                            BcPerfIntake *intake, GMutex *lock)
{
    BcPerfPythonWatch *self = g_new(BcPerfPythonWatch, 1);
    *self = (BcPerfPythonWatch){
        .live = live,
        .intake = intake,
        .sees_sleeps = scene->options->switch_scope == BC_SCOPE_SYSTEM ||
                       scene->options->switch_scope == scene->options->sample_scope,
        .has_wait_stacks = scene->plan->events[BC_PERF_WAIT_STACKS].reach,
        .pythons = bc_python_table_new(),
        .lock = lock,
        .reader = bc_python_reader_new(),
        .due = g_hash_table_new(NULL, NULL),
        .ns_tids = g_hash_table_new(NULL, NULL),
    };
    g_cond_init(&self->changed);
    bc_perf_intake_set_observer(intake, notice, self);
    return self;
}

void bc_perf_python_watch_free(BcPerfPythonWatch *self)
{
    bc_perf_python_watch_stop(self);
    bc_perf_intake_set_observer(self->intake, NULL, NULL);
    g_hash_table_unref(self->ns_tids);
    g_hash_table_unref(self->due);
    bc_python_reader_free(self->reader);
    bc_python_table_free(self->pythons);
    g_cond_clear(&self->changed);
    g_free(self);
}

void bc_perf_python_watch_set(BcPerfPythonWatch *self, uint32_t pid,
                              const struct bc_python_process *python, int64_t time_ns)
{
    bc_python_table_set(self->pythons, pid, python, time_ns);
    if (!python)
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(self->lock);
    if (!self->thread && !self->is_stopped)
        self->thread = g_thread_try_new("bc-perf-python", watch, self, NULL);
    g_cond_signal(&self->changed);
}

void bc_perf_python_watch_stop(BcPerfPythonWatch *self)
{
    g_mutex_lock(self->lock);
    self->is_stopped = true;
    g_cond_signal(&self->changed);
    g_mutex_unlock(self->lock);
    g_clear_pointer(&self->thread, g_thread_join);
}

void bc_perf_python_watch_catch_up(BcPerfPythonWatch *self)
{
    self->drained_ns = now_ns(self);
    if (!bc_python_table_is_empty(self->pythons))
        make_round(self);
}

void bc_perf_python_watch_describe(const BcPerfPythonWatch *self, BcCatalog *catalog)
{
    if (self->was_refused)
        bc_catalog_add_note(catalog,
                            "a Python process has only native frames: its memory may not be read, "
                            "because of Yama's ptrace_scope or because it is another user's",
                            "record as root, or let bpfcollect start the program");
}
