#include "target/record/capture.h"

#include "common/base/error.h"
#include "target/access/briefing.h"
#include "target/record/membership.h"
#include "target/record/outsiders.h"
#include "target/sources/perf/perf-event.h"
#include "target/subject/procfs.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/utsname.h>

/* An event is stamped a moment before it is sent. */
#define SENDING_NS BC_NS_PER_MS
#define RETRY_WHEN_FULL_NS (5 * BC_NS_PER_MS)
#define PROGRESS_INTERVAL_NS (100 * BC_NS_PER_MS)
#define MAX_TREE_SCANS 4
#define COLLECTOR_NICENESS (-10)

struct BcCapture {
    BcCapturePlan plan;
    BcKernelSymbols kernel_symbols;
    BcChoice choice;
    BcSource *source; /* the choice's */
    BcBriefing *briefing;
    BcMembership *membership;
    BcOutsiders *outsiders; /* NULL unless cgroups are followed */
    BcResidents *residents;
    BcStream *stream;
    BcSink *sink;
    BcRecorder *recorder;
    GThread *recording;
    int64_t end_ns;
};

static void *read_kernel_symbols(void *symbols)
{
    bc_kernel_symbols_read(symbols, BC_KALLSYMS_PATH);
    return NULL;
}

/* Reading the symbols takes as long as loading BPF, so the two overlap. Without the privileges for
 * kernel frames the addresses are hidden too, and the reading ends at the first line. */
static bool choose_source(BcCapture *self, GError **error)
{
    const BcCapturePlan *plan = &self->plan;
    GThread *reader = plan->backend == BC_BACKEND_USER
                          ? NULL
                          : g_thread_new("bc-kallsyms", read_kernel_symbols, &self->kernel_symbols);
    const bool is_made = bc_choice_make(&self->choice, plan->backend, &plan->source, error);
    g_clear_pointer(&reader, g_thread_join);
    self->source = self->choice.source;
    return is_made;
}

BcCapture *bc_capture_new(const BcCapturePlan *plan, GError **error)
{
    g_autoptr(BcCapture) self = g_new0(BcCapture, 1);
    self->plan = *plan;
    self->stream = bc_stream_new();
    self->residents = bc_residents_new();

    g_auto(BcSurroundings) around;
    bc_surroundings_gather(&around, &plan->invocation);
    bc_surroundings_look_at_targets(&around, &plan->source);
    if (!choose_source(self, error))
        return NULL;
    g_autoptr(GError) names_error = g_steal_pointer(&self->kernel_symbols.error);
    self->briefing =
        bc_briefing_new(&self->choice, &plan->source, plan->target, names_error, &around, error);
    if (!self->briefing)
        return NULL;
    self->membership = bc_membership_new(self->source);
    if (plan->source.follows_cgroup && self->source->methods->follow_cgroup)
        self->outsiders = bc_outsiders_new();
    return g_steal_pointer(&self);
}

const char *bc_capture_briefing(const BcCapture *self)
{
    return bc_briefing_text(self->briefing);
}

/* The recorder is another thread's by now, so it is told through the stream. */
static void update_membership(BcCapture *self)
{
    g_autoptr(GArray) pids = bc_membership_update(self->membership);
    const int64_t now_ns = bc_source_now_ns(self->source);
    bc_stream_start_run(self->stream, 0);
    for (size_t i = 0; i < pids->len; i++)
        bc_stream_add(self->stream, BC_EVENT_FOUND, now_ns, g_array_index(pids, uint32_t, i),
                      sizeof(BcFoundEvent))
            ->found.is_traced = self->plan.source.switch_scope != BC_SCOPE_NONE;
}

bool bc_capture_add_cgroup(BcCapture *self, const BcCgroup *cgroup, bool only_newcomers,
                           GError **error)
{
    if (!self->plan.source.follows_cgroup)
        return bc_fail(error, BC_ERROR_FAILED, "this recording was not set up for cgroups");
    bc_membership_add(self->membership, cgroup, only_newcomers);
    if (self->recording)
        update_membership(self);
    return true;
}

static void stop_recording_thread(BcCapture *self)
{
    bc_stream_close(self->stream);
    g_clear_pointer(&self->recording, g_thread_join);
}

void bc_capture_free(BcCapture *self)
{
    stop_recording_thread(self);
    g_clear_pointer(&self->recorder, bc_recorder_free);
    g_clear_pointer(&self->sink, bc_sink_free);
    g_clear_pointer(&self->briefing, bc_briefing_free);
    g_clear_pointer(&self->outsiders, bc_outsiders_free);
    g_clear_pointer(&self->membership, bc_membership_free);
    bc_choice_clear(&self->choice);
    bc_residents_free(self->residents);
    bc_stream_free(self->stream);
    bc_kernel_symbols_clear(&self->kernel_symbols);
    g_free(self);
}

static void describe_plan(const BcCapturePlan *plan, const BcSource *source, BcCatalog *catalog)
{
    static const char *const backtraces[] = {"dwarf", "fp", "none"};
    const BcSourceOptions *options = &plan->source;
    struct utsname system;
    uname(&system);
    bc_catalog_set_property(catalog, BC_PROPERTY_COLLECTOR, BC_VERSION);
    bc_catalog_set_property(catalog, BC_PROPERTY_BACKEND, source->backend);
    bc_catalog_set_property(catalog, BC_PROPERTY_SCHED_SOURCE, source->sched_source);
    bc_catalog_set_property(catalog, BC_PROPERTY_ARCH, system.machine);
    bc_catalog_set_property(catalog, BC_PROPERTY_HOST, system.nodename);
    bc_catalog_set_property(catalog, BC_PROPERTY_KERNEL, system.release);
    bc_catalog_set_property(catalog, BC_PROPERTY_TARGET, plan->target);
    bc_catalog_set_property(catalog, BC_PROPERTY_SCOPE,
                            options->switch_scope == BC_SCOPE_SYSTEM ? "system-wide"
                                                                     : "process-tree");
    bc_catalog_set_property(catalog, BC_PROPERTY_BACKTRACE, backtraces[options->backtrace]);
    bc_catalog_set_number(catalog, BC_PROPERTY_CPUS, bc_perf_event_cpu_count());
    bc_catalog_set_number(catalog, BC_PROPERTY_SAMPLE_HZ,
                          options->sample_scope == BC_SCOPE_NONE ? 0 : source->sample_hz);
    bc_catalog_set_property(catalog, BC_PROPERTY_EVENT,
                            source->uses_cycles ? "cycles" : "cpu-clock");
}

/* Returns how many it had not seen before. */
static size_t add_roots(BcCapture *self, GHashTable *seen, GArray *roots)
{
    const size_t old_count = roots->len;
    g_autoptr(GArray) pids = self->plan.list_tree(self->plan.data);
    for (size_t i = 0; i < pids->len; i++) {
        const uint32_t pid = g_array_index(pids, uint32_t, i);
        if (g_hash_table_add(seen, GUINT_TO_POINTER(pid))) {
            self->source->methods->add_root(self->source, pid);
            g_array_append_val(roots, pid);
        }
    }
    return roots->len - old_count;
}

static void seed(BcCapture *self, const GArray *pids, bool is_traced)
{
    for (size_t i = 0; i < pids->len; i++)
        bc_recorder_seed(self->recorder, g_array_index(pids, uint32_t, i), is_traced);
}

static bool start_source(BcCapture *self, GError **error)
{
    const BcSourceOptions *options = &self->plan.source;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(uint32_t));
    const bool has_tree = options->targets && self->plan.list_tree;
    if (has_tree)
        add_roots(self, seen, roots);
    if (!self->source->methods->start(self->source, error))
        return false;

    /* The source follows the forks of those that it knows. Others may have forked meanwhile. */
    for (int scan = 0; has_tree && scan < MAX_TREE_SCANS; scan++)
        if (!add_roots(self, seen, roots))
            break;
    g_autoptr(GArray) members = bc_membership_update(self->membership);
    g_array_append_vals(roots, members->data, members->len);
    bc_membership_describe(self->membership, bc_recorder_catalog(self->recorder));

    if (options->switch_scope == BC_SCOPE_SYSTEM) {
        g_autoptr(GArray) everything = bc_procfs_processes();
        seed(self, everything, true);
    }
    seed(self, roots, options->switch_scope != BC_SCOPE_NONE);
    if (options->launch_pid)
        bc_recorder_expect(self->recorder, options->launch_pid);
    return true;
}

static bool records_only_cgroups(const BcCapturePlan *plan)
{
    return plan->source.follows_cgroup && !plan->source.launch_pid && !plan->list_tree &&
           plan->source.sample_scope != BC_SCOPE_SYSTEM &&
           plan->source.switch_scope != BC_SCOPE_SYSTEM;
}

static void add_published_events(BcCapture *self)
{
    const bool has_only_members = records_only_cgroups(&self->plan);
    uint32_t cpu;
    for (const BcEvent *event; (event = bc_stream_next(self->stream, &cpu));) {
        bc_recorder_add(self->recorder, event, cpu);
        if (has_only_members)
            bc_membership_notice(self->membership, event);
        if (self->outsiders)
            bc_outsiders_add(self->outsiders, event, self->recorder);
    }
}

static void *record(void *data)
{
    BcCapture *self = data;
    for (int64_t until_ns; bc_stream_wait(self->stream, &until_ns);) {
        add_published_events(self);
        bc_recorder_reach(self->recorder, until_ns);
    }
    return NULL;
}

bool bc_capture_start(BcCapture *self, int output_fd, int64_t duration_ns, GError **error)
{
    /* The threads made here inherit it. At an equal share they would fall behind a large build. */
    setpriority(PRIO_PROCESS, 0, COLLECTOR_NICENESS);

    self->sink = self->plan.spool ? bc_sink_new_spooling(self->plan.spool) : bc_sink_new(output_fd);
    self->recorder = bc_recorder_new(self->sink, &self->kernel_symbols, &self->source->live);
    bc_recorder_set_residents(self->recorder, self->residents);
    describe_plan(&self->plan, self->source, bc_recorder_catalog(self->recorder));
    bc_briefing_describe(self->briefing, bc_recorder_catalog(self->recorder));
    if (!start_source(self, error))
        return false;

    const int64_t start_ns = bc_source_now_ns(self->source);
    self->end_ns = duration_ns ? start_ns + duration_ns : INT64_MAX;
    bc_recorder_set_start(self->recorder, start_ns);
    if (!bc_sink_flush(self->sink, error))
        return false;
    self->recording = g_thread_new("bc-record", record, self);
    return true;
}

bool bc_capture_has_failed(BcCapture *self)
{
    return bc_sink_has_failed(self->sink);
}

BcCaptureTotals bc_capture_so_far(BcCapture *self)
{
    return (BcCaptureTotals){{.lost = bc_recorder_lost(self->recorder)},
                             bc_sink_written_bytes(self->sink)};
}

BcResidents *bc_capture_residents(BcCapture *self)
{
    return self->residents;
}

bool bc_capture_step(BcCapture *self, int other_fd)
{
    const int64_t now_ns = bc_source_now_ns(self->source);
    if (now_ns >= self->end_ns || bc_capture_has_failed(self))
        return false;

    struct pollfd fds[] = {{self->source->raises_signals ? -1 : other_fd, POLLIN}, {-1, POLLIN}};
    int64_t wait_ns = RETRY_WHEN_FULL_NS;
    if (!bc_stream_is_full(self->stream)) {
        if (!bc_membership_wait_ns(self->membership))
            update_membership(self);
        const int64_t update_in_ns = bc_membership_wait_ns(self->membership);
        wait_ns = self->source->methods->drain(self->source, self->stream);
        wait_ns = MIN(wait_ns, update_in_ns);
        const int64_t open_since_ns = self->source->open_since_ns ?: INT64_MAX;
        bc_stream_publish(self->stream, MIN(now_ns - SENDING_NS, open_since_ns));
        fds[1].fd = self->source->fd;
    }
    wait_ns = MIN(wait_ns, self->end_ns - now_ns);
    poll(fds, G_N_ELEMENTS(fds), (int)((wait_ns + BC_NS_PER_MS - 1) / BC_NS_PER_MS));
    return true;
}

void bc_capture_stop(BcCapture *self)
{
    const int64_t end_ns = MIN(bc_source_now_ns(self->source), self->end_ns);
    self->source->methods->drain(self->source, self->stream);
    bc_stream_publish(self->stream, end_ns);
    stop_recording_thread(self);
    bc_membership_describe(self->membership, bc_recorder_catalog(self->recorder));
    bc_recorder_stop(self->recorder);

    int64_t until_ns;
    self->source->methods->drain(self->source, self->stream);
    bc_stream_publish(self->stream, INT64_MAX);
    bc_stream_wait(self->stream, &until_ns);
    add_published_events(self);
    self->source->methods->stop(self->source);
}

void bc_capture_add_note(BcCapture *self, const char *text, const char *fix)
{
    bc_catalog_add_note(bc_recorder_catalog(self->recorder), text, fix);
}

const char *bc_capture_advice(const BcCapture *self)
{
    return bc_catalog_advice(bc_recorder_catalog(self->recorder));
}

bool bc_capture_finish(BcCapture *self, bool (*on_progress)(size_t unnamed, void *data), void *data,
                       BcCaptureTotals *totals, GError **error)
{
    totals->events = bc_recorder_finish(self->recorder);

    size_t unnamed = bc_recorder_write_names(self->recorder, 0);
    while (unnamed && on_progress(unnamed, data))
        unnamed = bc_recorder_write_names(self->recorder, PROGRESS_INTERVAL_NS);
    if (unnamed) {
        bc_catalog_add_note(bc_recorder_catalog(self->recorder),
                            "some functions have no names: looking them up was interrupted",
                            "give the binaries' folder with --symbols");
        bc_recorder_write_names(self->recorder, 0);
    }

    const bool is_written = bc_sink_finish(self->sink, error);
    totals->bytes = bc_sink_written_bytes(self->sink);
    return is_written;
}
