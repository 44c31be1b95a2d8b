/* pprof's profile.proto, gzipped: a sample for each thread and stack, with both weights. */
#include "common/analysis/samples.h"
#include "common/analysis/waits.h"
#include "common/base/error.h"
#include "common/base/intern.h"
#include "common/export/protobuf.h"
#include "common/export/used-stacks.h"
#include "common/export/writers.h"
#include "common/model/tally.h"

#include <zlib.h>

/* Readers add up samples that repeat, so a full table is simply written out. */
#define MOST_SUMS (1U << 20)

#define BLOCK_BYTES 65536
#define GZIP_WINDOW_BITS (15 + 16)

/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
       PROFILE_COMMENT, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
/* clang-format on */

typedef struct {
    int64_t samples;
    int64_t blocked_ns;
} Sum;

typedef struct {
    const BcReport *report;
    FILE *out;
    z_stream gzip;
    GString *bytes; /* yet to be compressed */
    BcUsedStacks *stacks;
    BcIntern *keys;      /* (thread, node) */
    GArray *sums;        /* by key */
    GHashTable *strings; /* text to its index */
    GString *new_strings;
} Writer;

static void compress_bytes(Writer *self, const GString *bytes, int flush)
{
    uint8_t block[BLOCK_BYTES];
    self->gzip.next_in = (uint8_t *)bytes->str;
    self->gzip.avail_in = bytes->len;
    do {
        self->gzip.next_out = block;
        self->gzip.avail_out = sizeof block;
        deflate(&self->gzip, flush);
        fwrite(block, 1, sizeof block - self->gzip.avail_out, self->out);
    } while (!self->gzip.avail_out);
}

/* Call it only between the profile's own fields. */
static void drain(Writer *self, int flush)
{
    if (flush == Z_NO_FLUSH && self->bytes->len + self->new_strings->len < BLOCK_BYTES)
        return;
    compress_bytes(self, self->new_strings, Z_NO_FLUSH);
    compress_bytes(self, self->bytes, flush);
    g_string_truncate(self->new_strings, 0);
    g_string_truncate(self->bytes, 0);
}

static uint32_t index_of(Writer *self, const char *text)
{
    void *index;
    if (!g_hash_table_lookup_extended(self->strings, text, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(self->strings));
        g_hash_table_insert(self->strings, g_strdup(text), index);
        bc_proto_text(self->new_strings, PROFILE_STRING, text);
    }
    return GPOINTER_TO_UINT(index);
}

static void put_text(Writer *self, uint32_t field, const char *text)
{
    bc_proto_number(self->bytes, field, index_of(self, text));
}

static void put_type(Writer *self, uint32_t field, const char *name, const char *unit)
{
    const size_t start = bc_proto_begin(self->bytes, field);
    put_text(self, TYPE_NAME, name);
    put_text(self, TYPE_UNIT, unit);
    bc_proto_end(self->bytes, start);
}

static void put_label(Writer *self, const char *key, const char *text)
{
    if (!*text)
        return;
    const size_t start = bc_proto_begin(self->bytes, SAMPLE_LABEL);
    put_text(self, LABEL_KEY, key);
    put_text(self, LABEL_TEXT, text);
    bc_proto_end(self->bytes, start);
}

/* Ids are text too: pprof takes a numeric label for a quantity, and fleet stores drop it. */
static void put_labels(Writer *self, uint32_t index)
{
    const BcThread *thread = bc_thread_at(self->report, index);
    const BcProcess *process = bc_process_at(self->report, thread->process);
    char id[16];
    put_label(self, "thread", thread->name);
    snprintf(id, sizeof id, "%u", thread->tid);
    put_label(self, "tid", id);
    put_label(self, "process", process->name);
    snprintf(id, sizeof id, "%u", process->pid);
    put_label(self, "pid", id);
    put_label(self, "container", process->container);
}

static void put_sample(Writer *self, BcPair key, Sum sum)
{
    GString *out = self->bytes;
    const size_t sample = bc_proto_begin(out, PROFILE_SAMPLE);
    size_t list = bc_proto_begin(out, SAMPLE_LOCATIONS);
    for (uint32_t node = key.b; node; node = bc_used_node(self->stacks, node).parent)
        bc_proto_element(out, bc_used_node(self->stacks, node).frame);
    bc_proto_end(out, list);

    list = bc_proto_begin(out, SAMPLE_VALUES);
    bc_proto_element(out, sum.samples);
    bc_proto_element(out, (uint64_t)sum.samples * bc_report_sample_period_ns(self->report));
    if (bc_report_info(self->report)->has_switches)
        bc_proto_element(out, sum.blocked_ns);
    bc_proto_end(out, list);
    put_labels(self, key.a);
    bc_proto_end(out, sample);
    drain(self, Z_NO_FLUSH);
}

static void put_sums(Writer *self)
{
    for (uint32_t id = 1; id <= self->sums->len; id++)
        put_sample(self, bc_intern_key(self->keys, id), g_array_index(self->sums, Sum, id - 1));
    bc_intern_free(self->keys);
    self->keys = bc_intern_new();
    g_array_set_size(self->sums, 0);
}

static Sum *sum_for(Writer *self, uint32_t thread, uint32_t stack)
{
    if (self->sums->len == MOST_SUMS)
        put_sums(self);
    const BcPair key = {thread, bc_used_stacks_add(self->stacks, stack)};
    const uint32_t id = bc_intern_add(self->keys, key, NULL);
    if (id > self->sums->len)
        g_array_set_size(self->sums, id);
    return &g_array_index(self->sums, Sum, id - 1);
}

static void add_sample(const BcSampleRow *sample, void *data)
{
    sum_for(data, sample->thread, sample->stack)->samples++;
}

static void add_wait(const BcWait *wait, void *data)
{
    Sum *sum = sum_for(data, wait->thread, wait->stack);
    sum->blocked_ns = bc_sum_ns(sum->blocked_ns, bc_span_length_ns(wait->span));
}

static void put_header(Writer *self, const BcExport *export)
{
    const BcReportInfo *info = bc_report_info(self->report);
    const BcSpan range = bc_selection_range(export->selection);
    index_of(self, "");
    put_type(self, PROFILE_SAMPLE_TYPE, "samples", "count");
    put_type(self, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
    if (info->has_switches)
        put_type(self, PROFILE_SAMPLE_TYPE, "wait", "nanoseconds");
    put_text(self, PROFILE_DEFAULT_TYPE,
             (export->weight == BC_WEIGHT_WAIT || !info->sample_hz) && info->has_switches ? "wait"
                                                                                          : "cpu");
    put_type(self, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    bc_proto_number(self->bytes, PROFILE_PERIOD, bc_report_sample_period_ns(self->report));
    if (info->started_unix_ns)
        bc_proto_number(self->bytes, PROFILE_TIME,
                        (uint64_t)info->started_unix_ns + range.start_ns);
    bc_proto_number(self->bytes, PROFILE_DURATION, bc_span_length_ns(range));
}

static void put_mapping(Writer *self, uint32_t id)
{
    const size_t start = bc_proto_begin(self->bytes, PROFILE_MAPPING);
    bc_proto_number(self->bytes, MAPPING_ID, id);
    put_text(self, MAPPING_FILE, bc_used_module(self->stacks, id));
    bc_proto_number(self->bytes, MAPPING_HAS_FUNCTIONS, true);
    bc_proto_end(self->bytes, start);
}

/* pprof takes the first for the program. Of several, ours is the one with the most functions. */
static void put_mappings(Writer *self, BcUsedCounts counts)
{
    g_autofree uint32_t *n_functions = g_new0(uint32_t, counts.modules + 1);
    uint32_t program = 0;
    for (uint32_t id = 1; id <= counts.functions; id++) {
        const BcUsedFunction used = bc_used_function(self->stacks, id);
        if (used.function->kind == BC_MODULE_PROGRAM &&
            ++n_functions[used.module] > n_functions[program])
            program = used.module;
    }
    if (program)
        put_mapping(self, program);
    for (uint32_t id = 1; id <= counts.modules; id++)
        if (id != program)
            put_mapping(self, id);
}

/* Without a system name, pprof leaves the name as it is. */
static void put_function(Writer *self, uint32_t id)
{
    const BcUsedFunction function = bc_used_function(self->stacks, id);
    const size_t start = bc_proto_begin(self->bytes, PROFILE_FUNCTION);
    bc_proto_number(self->bytes, FUNCTION_ID, id);
    put_text(self, FUNCTION_NAME, function.function->name);
    put_text(self, FUNCTION_FILE, function.file);
    bc_proto_end(self->bytes, start);
}

static void put_location(Writer *self, uint32_t id)
{
    GString *out = self->bytes;
    const BcUsedFrame frame = bc_used_frame(self->stacks, id);
    const BcUsedFunction function = bc_used_function(self->stacks, frame.function);
    const size_t location = bc_proto_begin(out, PROFILE_LOCATION);
    bc_proto_number(out, LOCATION_ID, id);
    bc_proto_number(out, LOCATION_MAPPING, function.module);
    const size_t line = bc_proto_begin(out, LOCATION_LINE);
    bc_proto_number(out, LINE_FUNCTION, frame.function);
    bc_proto_number(out, LINE_NUMBER, bc_used_frame_line_in_function(self->stacks, id));
    bc_proto_end(out, line);
    bc_proto_end(out, location);
}

static void put_each(Writer *self, void (*put)(Writer *self, uint32_t id), uint32_t count)
{
    for (uint32_t id = 1; id <= count; id++) {
        put(self, id);
        drain(self, Z_NO_FLUSH);
    }
}

static bool put_profile(Writer *self, const BcExport *export)
{
    put_header(self, export);
    bc_progress_stage(export->progress, 0, 300);
    if (!bc_samples_visit(export->selection, add_sample, self, export->progress))
        return false;
    bc_progress_stage(export->progress, 300, 1000);
    if (!bc_waits_visit(export->selection, add_wait, self, export->progress))
        return false;
    put_sums(self);

    const BcUsedCounts counts = bc_used_stacks_count(self->stacks);
    put_mappings(self, counts);
    put_each(self, put_function, counts.functions);
    put_each(self, put_location, counts.frames);
    g_autoptr(GArray) notices = bc_report_list_notices(self->report);
    for (size_t i = 0; i < notices->len; i++)
        put_text(self, PROFILE_COMMENT, g_array_index(notices, BcNotice, i).text);
    drain(self, Z_FINISH);
    return true;
}

bool bc_pprof_write(const BcExport *export, GError **error)
{
    const BcReport *report = bc_selection_report(export->selection);
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GString) new_strings = g_string_new(NULL);
    g_autoptr(BcUsedStacks) stacks = bc_used_stacks_new(report);
    g_autoptr(GArray) sums = g_array_new(false, true, sizeof(Sum));
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Writer writer = {
        .report = report,
        .out = bc_export_file_stream(export->file),
        .bytes = bytes,
        .stacks = stacks,
        .sums = sums,
        .strings = strings,
        .new_strings = new_strings,
    };
    if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return bc_fail(error, BC_ERROR_FAILED, "cannot compress the profile: out of memory");
    writer.keys = bc_intern_new();
    const bool is_done = put_profile(&writer, export);
    bc_intern_free(writer.keys);
    deflateEnd(&writer.gzip);
    return is_done;
}
