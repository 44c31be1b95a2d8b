#include "target/sources/user/user-source.h"

#include "common/base/error.h"
#include "target/sources/user/reading.h"
#include "target/sources/user/supervisor.h"
#include "target/subject/memory.h"
#include "target/subject/procfs.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define DEFAULT_HZ 199

/* Beyond this, a thread would be held for most of its time. */
#define MAX_HZ 5000

/* A seize also fails where an exec has just replaced the thread. */
#define MAX_TRIALS 5

#define DRAIN_INTERVAL_NS (50 * BC_NS_PER_MS)

typedef struct {
    BcSource base;
    uint32_t launch_pid;
    bool is_rate_capped;
    GArray *roots;
    BcOutbox *outbox;
    BcPythonTable *pythons;
    BcTracer *tracer;
    BcSupervisor *supervisor; /* while it runs */
} BcUserSource;

typedef struct {
    uint32_t pid;
    GError *error;
} Trial;

static void add_root(BcSource *base, uint32_t pid)
{
    BcUserSource *self = (BcUserSource *)base;
    if (self->supervisor)
        bc_supervisor_add_process(self->supervisor, pid);
    else
        g_array_append_val(self->roots, pid);
}

static bool start(BcSource *base, GError **error)
{
    BcUserSource *self = (BcUserSource *)base;
    bc_outbox_close_until(self->outbox, bc_outbox_now_ns());
    self->supervisor = bc_supervisor_new(self->tracer, self->launch_pid, self->roots, error);
    return self->supervisor;
}

static int64_t drain(BcSource *base, BcStream *stream)
{
    BcUserSource *self = (BcUserSource *)base;
    eventfd_t calls;
    const bool was_called = eventfd_read(base->fd, &calls) == 0;
    base->open_since_ns = bc_outbox_drain(self->outbox, stream);

    /* The caller may have looked for the command's end just before it came. */
    return was_called ? 0 : DRAIN_INTERVAL_NS;
}

static void stop(BcSource *base)
{
    g_clear_pointer(&((BcUserSource *)base)->supervisor, bc_supervisor_free);
}

static void free_source(BcSource *base)
{
    BcUserSource *self = (BcUserSource *)base;
    bc_tracer_free(self->tracer);
    bc_python_table_free(self->pythons);
    bc_outbox_free(self->outbox);
    g_array_unref(self->roots);
    close(base->fd);
    g_free(self);
}

static int64_t now_ns(void *data)
{
    return bc_outbox_now_ns();
}

static void set_python(void *data, uint32_t pid, const struct bc_python_process *python,
                       int64_t time_ns)
{
    bc_python_table_set(((BcUserSource *)data)->pythons, pid, python, time_ns);
}

static void describe(void *data, BcCatalog *catalog)
{
    BcUserSource *self = data;
    const BcTracerCounts counts = bc_tracer_counts(self->tracer);
    bc_catalog_set_counter(catalog, "calls_restarted", counts.restarted_calls);
    if (counts.refused_threads)
        bc_catalog_add_note(catalog,
                            "some threads have no samples: they belong to another user, or a "
                            "debugger has them",
                            "");
    if (counts.privileged_execs)
        bc_catalog_add_note(catalog,
                            "a setuid or setgid program ran without its privileges, because it "
                            "was traced",
                            "");
    if (counts.closed_samples)
        bc_catalog_add_note(catalog,
                            "some samples have no callers or no names: their process is not "
                            "dumpable, or its program may not be read",
                            "record as root");
    if (self->is_rate_capped)
        bc_catalog_add_note(
            catalog, "the user back end samples at no more than " G_STRINGIFY(MAX_HZ) " Hz", "");
    if (!bc_reading_has_fine_clocks())
        bc_catalog_add_note(catalog,
                            "this kernel has no schedstat, so CPU time is known in steps of 10 ms, "
                            "and some waiting for a CPU shows as blocked",
                            "");
}

static bool is_our_child(uint32_t pid)
{
    return bc_procfs_status_number(pid, "PPid") == (uint32_t)getpid();
}

/* A seize neither stops nor wakes the thread, and ends with ours. */
static void try_tracing(void *data)
{
    Trial *trial = data;
    const uint32_t pid = trial->pid;
    const uint32_t tid = bc_procfs_live_thread(pid);
    const char *verb = "trace";
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) == 0) {
        verb = "read the memory of";
        if (bc_memory_may_read(tid))
            return;
    }
    const int errnum = errno;
    BcProcStat stat;
    if (!bc_procfs_stat(pid, tid, &stat) || stat.state == BC_STATE_ABSENT)
        return;

    const uint32_t tracer = bc_procfs_status_number(tid, "TracerPid");
    const bool is_own = is_our_child(pid);
    g_autofree char *whom = is_own ? g_strdup("the command") : g_strdup_printf("process %u", pid);
    g_autofree char *rival = tracer && bc_procfs_status_number(tracer, "Tgid") != (uint32_t)getpid()
                                 ? g_strdup_printf(", which process %u traces already", tracer)
                                 : NULL;
    bc_refuse(&trial->error, is_own ? BC_CALL_PTRACE_OWN : BC_CALL_PTRACE_OTHER, errnum,
              "cannot %s %s%s", verb, whom, rival ?: "");
}

static bool may_trace(uint32_t pid, GError **error)
{
    Trial trial = {pid};
    for (int i = 0; i < MAX_TRIALS && (!i || trial.error); i++) {
        g_clear_error(&trial.error);
        bc_supervisor_run_thread(try_tracing, &trial, NULL);
    }
    if (trial.error)
        g_propagate_error(error, trial.error);
    return !trial.error;
}

static bool check(const BcSourceOptions *options, GError **error)
{
    if (options->sample_scope == BC_SCOPE_SYSTEM || options->switch_scope == BC_SCOPE_SYSTEM)
        return bc_fail(error, BC_ERROR_FAILED, "the user back end cannot record the whole system");
    if (!bc_procfs_is_ours())
        return bc_fail(error, BC_ERROR_FAILED,
                       "the user back end needs /proc, which is not this pid namespace's");
    for (size_t i = 0; options->targets && i < options->targets->len; i++)
        if (!may_trace(g_array_index(options->targets, uint32_t, i), error))
            return false;
    return !options->launch_pid || may_trace(options->launch_pid, error);
}

static void list_lacks(BcSource *base, const BcSourceOptions *options, bool reports_threads)
{
    bc_fail(&base->lacks[BC_ABILITY_KERNEL_FRAMES], BC_ERROR_FAILED,
            "the user back end cannot see into the kernel");
    if (options->wants_cycles)
        bc_fail(&base->lacks[BC_ABILITY_CYCLES], BC_ERROR_FAILED,
                "the user back end has no hardware events");
    if (!reports_threads)
        return;
    bc_fail(&base->lacks[BC_ABILITY_SWITCHES], BC_ERROR_FAILED,
            "the user back end samples thread states, and sees no switches");
    bc_fail(&base->lacks[BC_ABILITY_WAKERS], BC_ERROR_FAILED, "the user back end sees no wake-ups");
}

static BcSource *new_source(const BcSourceOptions *options, bool reports_threads, GError **error)
{
    static const BcSourceMethods methods = {add_root, start, drain, stop, free_source};
    if (!check(options, error))
        return NULL;
    const bool reports_states = reports_threads && options->switch_scope != BC_SCOPE_NONE;
    BcUserSource *self = g_new0(BcUserSource, 1);
    self->base = (BcSource){
        .methods = &methods,
        .live = {.data = self, .now_ns = now_ns, .set_python = set_python, .describe = describe},
        .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .raises_signals = true,
        .backend = "user",
        .sched_source = reports_states ? "user" : "none",
        .sample_hz = MIN(options->sample_hz ?: DEFAULT_HZ, MAX_HZ),
    };
    self->base.live.leaf_only = options->backtrace == BC_BACKTRACE_NONE;
    list_lacks(&self->base, options, reports_threads);

    self->pythons = bc_python_table_new();
    const BcTracerOptions tracing = {
        .sample_hz = options->sample_scope == BC_SCOPE_NONE ? 0 : self->base.sample_hz,
        .backtrace = options->backtrace,
        .reports_threads = reports_threads,
        .reports_states = reports_states,
        .pythons = self->pythons,
        .drain_fd = self->base.fd,
    };
    self->launch_pid = options->launch_pid;
    self->is_rate_capped = options->sample_hz > MAX_HZ;
    self->roots = g_array_new(false, false, sizeof(uint32_t));
    self->outbox = bc_outbox_new();
    self->tracer = bc_tracer_new(&tracing, self->outbox);
    return &self->base;
}

BcSource *bc_user_source_new(const BcSourceOptions *options, GError **error)
{
    return new_source(options, true, error);
}

BcSource *bc_user_source_new_for_samples(const BcSourceOptions *options, GError **error)
{
    return new_source(options, false, error);
}
