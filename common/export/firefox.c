/* The Firefox Profiler's processed format, with waits as markers. It lists each thread's events
 * column by column, so they are first sorted onto a shelf for each thread. */
#include "common/analysis/samples.h"
#include "common/analysis/thread-times.h"
#include "common/analysis/waits.h"
#include "common/export/firefox-tables.h"
#include "common/export/shelves.h"
#include "common/export/writers.h"

/* The first in which threads share their stacks. The profiler upgrades older versions itself. */
#define FORMAT_VERSION 60
#define GECKO_VERSION 32

#define NS_AS_MS 6 /* decimals */
#define PHASE_INTERVAL "1"

typedef struct {
    int64_t time_ns;
    uint64_t node;
} Sample;

typedef struct {
    BcSpan span;
    uint32_t node;
    uint32_t state;
    BcWakerRow waker;
} Wait;

typedef struct {
    const BcReport *report;
    BcSpan range;
    BcJson json;
    BcUsedStacks *stacks;
    BcShelves *samples;
    BcShelves *waits;
} Writer;

typedef void (*Cell)(const void *row, void *data);

static void keep_sample(const BcSampleRow *row, void *data)
{
    Writer *self = data;
    const Sample sample = {row->time_ns, bc_used_stacks_add(self->stacks, row->stack)};
    bc_shelves_add(self->samples, row->thread, &sample);
}

static void keep_wait(const BcWait *row, void *data)
{
    Writer *self = data;
    const Wait wait = {row->span, bc_used_stacks_add(self->stacks, row->stack), row->state,
                       row->waker};
    bc_shelves_add(self->waits, row->thread, &wait);
}

static void put_time(Writer *self, const char *key, int64_t ns)
{
    bc_json_decimal(&self->json, key, ns, NS_AS_MS);
}

static void put_column(Writer *self, const char *key, BcShelves *shelves, uint32_t thread,
                       Cell cell)
{
    bc_json_begin_array(&self->json, key);
    bc_shelves_visit(shelves, thread, cell, self);
    bc_json_end_array(&self->json);
}

static void put_sample_stack(const void *row, void *data)
{
    bc_json_integer(&((Writer *)data)->json, NULL, (int64_t)((const Sample *)row)->node - 1);
}

static void put_sample_time(const void *row, void *data)
{
    put_time(data, NULL, ((const Sample *)row)->time_ns);
}

static void put_samples(Writer *self, uint32_t thread)
{
    const uint64_t count = bc_shelves_count(self->samples, thread);
    bc_json_begin_object(&self->json, "samples");
    bc_json_integer(&self->json, "length", (int64_t)count);
    put_column(self, "stack", self->samples, thread, put_sample_stack);
    put_column(self, "time", self->samples, thread, put_sample_time);

    /* Without this, the profiler draws a thread as busy between any two samples. */
    g_autofree char *period =
        g_strdup_printf("%" G_GINT64_FORMAT, bc_report_sample_period_ns(self->report));
    bc_firefox_put_constant(&self->json, "threadCPUDelta", period, count);
    bc_json_null(&self->json, "weight");
    bc_json_string(&self->json, "weightType", "samples");
    bc_json_end_object(&self->json);
}

static void put_wait_name(const void *row, void *data)
{
    bc_json_integer(&((Writer *)data)->json, NULL,
                    ((const Wait *)row)->state == BC_STATE_SLEEPING
                        ? BC_FIREFOX_STRING_SLEEPING
                        : BC_FIREFOX_STRING_UNINTERRUPTIBLE);
}

static void put_wait_start(const void *row, void *data)
{
    put_time(data, NULL, ((const Wait *)row)->span.start_ns);
}

static void put_wait_end(const void *row, void *data)
{
    put_time(data, NULL, ((const Wait *)row)->span.end_ns);
}

static void put_wait_data(const void *row, void *data)
{
    Writer *self = data;
    const Wait *wait = row;
    bc_json_begin_object(&self->json, NULL);
    bc_json_string(&self->json, "type", "Wait");
    if (wait->waker.kind != BC_WAKER_NONE) {
        g_autofree char *waker = bc_waker_describe(self->report, &wait->waker);
        bc_json_string(&self->json, "waker", waker);
    }
    bc_json_begin_object(&self->json, "cause");
    bc_json_integer(&self->json, "stack", wait->node - 1);
    bc_json_end_object(&self->json);
    bc_json_end_object(&self->json);
}

static void put_waits(Writer *self, uint32_t thread)
{
    const uint64_t count = bc_shelves_count(self->waits, thread);
    g_autofree char *category = g_strdup_printf("%d", BC_FIREFOX_CATEGORY_WAIT);
    bc_json_begin_object(&self->json, "markers");
    bc_json_integer(&self->json, "length", (int64_t)count);
    put_column(self, "name", self->waits, thread, put_wait_name);
    put_column(self, "startTime", self->waits, thread, put_wait_start);
    put_column(self, "endTime", self->waits, thread, put_wait_end);
    put_column(self, "data", self->waits, thread, put_wait_data);
    bc_firefox_put_constant(&self->json, "phase", PHASE_INTERVAL, count);
    bc_firefox_put_constant(&self->json, "category", category, count);
    bc_json_end_object(&self->json);
}

/* The profiler wants ids that do not repeat, and spells a reused one 123.1. */
static void put_id(Writer *self, const char *key, uint32_t id, uint32_t index, GHashTable *firsts)
{
    void *first = GUINT_TO_POINTER(index);
    if (!g_hash_table_lookup_extended(firsts, GUINT_TO_POINTER(id), NULL, &first))
        g_hash_table_insert(firsts, GUINT_TO_POINTER(id), first = GUINT_TO_POINTER(index));
    g_autofree char *text = GPOINTER_TO_UINT(first) == index ? g_strdup_printf("%u", id)
                                                             : g_strdup_printf("%u.%u", id, index);
    bc_json_string(&self->json, key, text);
}

static void put_thread(Writer *self, uint32_t index, GHashTable *pids, GHashTable *tids)
{
    const BcThread *thread = bc_thread_at(self->report, index);
    const BcProcess *process = bc_process_at(self->report, thread->process);
    BcJson *json = &self->json;
    bc_json_begin_object(json, NULL);
    bc_json_string(json, "name", thread->name);
    bc_json_string(json, "processName", process->name);
    bc_json_string(json, "processType", "default");
    put_id(self, "pid", process->pid, thread->process, pids);
    put_id(self, "tid", thread->tid, index, tids);
    bc_json_boolean(json, "isMainThread", thread->tid == process->pid);
    bc_json_boolean(json, "showMarkersInTimeline", true);
    put_time(self, "processStartupTime", self->range.start_ns);
    put_time(self, "registerTime", self->range.start_ns);
    bc_json_null(json, "processShutdownTime");
    bc_json_null(json, "unregisterTime");
    bc_json_literal(json, "pausedRanges", "[]");
    put_samples(self, index);
    put_waits(self, index);
    bc_json_end_object(json);
}

static void put_notices(Writer *self)
{
    g_autoptr(GArray) notices = bc_report_list_notices(self->report);
    bc_json_begin_array(&self->json, "extra");
    if (notices->len) {
        bc_json_begin_object(&self->json, NULL);
        bc_json_string(&self->json, "label", "What the report lacks");
        bc_json_begin_array(&self->json, "entries");
        for (size_t i = 0; i < notices->len; i++) {
            bc_json_begin_object(&self->json, NULL);
            bc_json_string(&self->json, "label", "Notice");
            bc_json_string(&self->json, "format", "string");
            bc_json_string(&self->json, "value", g_array_index(notices, BcNotice, i).text);
            bc_json_end_object(&self->json);
        }
        bc_json_end_array(&self->json);
        bc_json_end_object(&self->json);
    }
    bc_json_end_array(&self->json);
}

static void put_meta(Writer *self)
{
    static const char schema[] =
        "[{\"name\":\"Wait\",\"tableLabel\":\"{marker.data.waker}\","
        "\"chartLabel\":\"{marker.data.waker}\","
        "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
        "\"fields\":[{\"key\":\"waker\",\"label\":\"Woken by\",\"format\":\"string\"}]}]";
    const BcReportInfo *info = bc_report_info(self->report);
    BcJson *json = &self->json;
    bc_json_begin_object(json, "meta");
    bc_json_integer(json, "version", GECKO_VERSION);
    bc_json_integer(json, "preprocessedProfileVersion", FORMAT_VERSION);
    bc_json_string(json, "product", *info->target ? info->target : "bpfcollect");
    bc_json_string(json, "importedFrom", "bpfcollect " BC_VERSION);
    bc_json_string(json, "abi", info->arch);
    bc_json_integer(json, "logicalCPUs", info->n_cpus);
    put_time(self, "interval", bc_report_sample_period_ns(self->report) ?: BC_NS_PER_MS);
    put_time(self, "startTime", info->started_unix_ns);
    put_time(self, "profilingStartTime", self->range.start_ns);
    put_time(self, "profilingEndTime", self->range.end_ns);
    bc_json_integer(json, "processType", 0);
    bc_json_integer(json, "stackwalk", 1);
    bc_json_boolean(json, "symbolicated", true);
    bc_json_boolean(json, "symbolicationNotSupported", true);
    bc_json_boolean(json, "sourceCodeIsNotOnSearchfox", true);
    bc_json_literal(json, "sampleUnits",
                    "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
    bc_json_literal(json, "markerSchema", schema);
    bc_firefox_put_categories(json);
    put_notices(self);
    bc_json_end_object(json);
}

static bool put_threads(Writer *self, const GArray *threads, BcProgress *progress)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    bc_json_begin_array(&self->json, "threads");
    for (size_t i = 0; i < threads->len && !ferror(self->json.out); i++) {
        if (!bc_progress_step(progress, i, threads->len))
            return false;
        put_thread(self, g_array_index(threads, BcTimedThread, i).thread, pids, tids);
    }
    bc_json_end_array(&self->json);
    return true;
}

static bool keep_events(Writer *self, const BcExport *export, GError **error)
{
    bc_progress_stage(export->progress, 0, 100);
    if (!bc_samples_visit(export->selection, keep_sample, self, export->progress))
        return false;
    bc_progress_stage(export->progress, 100, 300);
    return bc_waits_visit(export->selection, keep_wait, self, export->progress) &&
           bc_shelves_check(self->samples, error) && bc_shelves_check(self->waits, error);
}

bool bc_firefox_write(const BcExport *export, GError **error)
{
    const BcReport *report = bc_selection_report(export->selection);
    size_t n_threads;
    bc_report_threads(report, &n_threads);
    g_autoptr(BcUsedStacks) stacks = bc_used_stacks_new(report);
    g_autoptr(BcShelves) samples =
        bc_shelves_new(n_threads, sizeof(Sample), BC_SHELVES_USUAL_BYTES, export->file);
    g_autoptr(BcShelves) waits =
        bc_shelves_new(n_threads, sizeof(Wait), BC_SHELVES_USUAL_BYTES, export->file);
    Writer writer = {report,
                     bc_selection_range(export->selection),
                     {bc_export_file_stream(export->file), .is_one_line = true},
                     stacks,
                     samples,
                     waits};
    g_autoptr(GArray) threads = bc_thread_times_list(export->selection, NULL);
    if (!keep_events(&writer, export, error))
        return false;

    bc_json_begin_object(&writer.json, NULL);
    put_meta(&writer);
    bc_json_literal(&writer.json, "libs", "[]");
    bc_firefox_put_tables(&writer.json, stacks);
    bc_progress_stage(export->progress, 300, 1000);
    if (!put_threads(&writer, threads, export->progress))
        return false;
    bc_json_end_object(&writer.json);
    return bc_shelves_check(samples, error) && bc_shelves_check(waits, error);
}
