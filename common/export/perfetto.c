/* Perfetto's trace: processes, losses and samples here, and then the scheduler's events. Perfetto
 * sorts a whole file as it loads it, so the parts need not be merged by time. */
#include "common/analysis/samples.h"
#include "common/export/perfetto-packet.h"
#include "common/export/used-stacks.h"
#include "common/export/writers.h"

#define LOSS_TRACK_ID 1

/* clang-format off */
enum { SEQUENCE_IS_FRESH = 1, SEQUENCE_USES_INTERNED = 2 };
enum { TREE_PROCESS = 1, TREE_THREAD };
enum { PROCESS_PID = 1, PROCESS_PARENT, PROCESS_WORD };
enum { THREAD_TID = 1, THREAD_NAME, THREAD_PID };
enum { INTERNED_NAME = 5, INTERNED_FRAME, INTERNED_STACK, INTERNED_PATH = 17,
       INTERNED_MAPPING = 19 };
enum { ENTRY_ID = 1, ENTRY_TEXT };
enum { MAPPING_PATH = 7 };
enum { FRAME_NAME = 2, FRAME_MAPPING, FRAME_OFFSET };
enum { STACK_FRAME = 2 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_MODE };
enum { MODE_KERNEL = 1, MODE_USER };
enum { TRACK_ID = 1, TRACK_NAME };
enum { EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23 };
enum { SLICE_BEGIN = 1, SLICE_END };
/* clang-format on */

typedef struct {
    const BcReport *report;
    FILE *out;
    GString *bytes;
    BcUsedStacks *stacks;
    BcUsedCounts defined;
    GArray *is_stack_defined; /* by node */
    GArray *trail;
} Writer;

/* Perfetto names a process by its first word. */
static void put_process(Writer *self, const BcProcess *processes, const BcProcess *process)
{
    const size_t start = bc_proto_begin(self->bytes, TREE_PROCESS);
    bc_proto_number(self->bytes, PROCESS_PID, process->pid);
    if (process->parent != BC_NO_INDEX)
        bc_proto_number(self->bytes, PROCESS_PARENT, processes[process->parent].pid);
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(process->command, NULL, &words, NULL))
        bc_proto_text(self->bytes, PROCESS_WORD, process->name);
    for (char **word = words; word && *word; word++)
        bc_proto_text(self->bytes, PROCESS_WORD, *word);
    bc_proto_end(self->bytes, start);
}

static void put_thread(Writer *self, const BcThread *thread, const BcProcess *process)
{
    const size_t start = bc_proto_begin(self->bytes, TREE_THREAD);
    bc_proto_number(self->bytes, THREAD_TID, thread->tid);
    bc_proto_text(self->bytes, THREAD_NAME, thread->name);
    bc_proto_number(self->bytes, THREAD_PID, process->pid);
    bc_proto_end(self->bytes, start);
}

/* All of them, since any may be a waker. Perfetto keeps the id 0 for the idle task. */
static void write_processes(Writer *self, int64_t time_ns)
{
    size_t n_processes, n_threads;
    const BcProcess *processes = bc_report_processes(self->report, &n_processes);
    const BcThread *threads = bc_report_threads(self->report, &n_threads);
    for (const BcProcess *process = processes; process < processes + n_processes; process++) {
        if (!process->pid)
            continue;
        const size_t packet = bc_packet_begin(self->bytes);
        bc_proto_number(self->bytes, BC_PACKET_TIME, time_ns);
        const size_t tree = bc_proto_begin(self->bytes, BC_PACKET_PROCESS_TREE);
        put_process(self, processes, process);
        for (uint32_t i = 0; i < process->n_threads; i++)
            if (threads[process->threads[i]].tid)
                put_thread(self, &threads[process->threads[i]], process);
        bc_proto_end(self->bytes, tree);
        bc_packet_end(self->bytes, packet, self->out);
    }
}

/* It comes first, and starts the sequence. */
static void write_loss_track(Writer *self)
{
    const size_t packet = bc_packet_begin(self->bytes);
    bc_proto_number(self->bytes, BC_PACKET_SEQUENCE_FLAGS, SEQUENCE_IS_FRESH);
    const size_t track = bc_proto_begin(self->bytes, BC_PACKET_TRACK);
    bc_proto_number(self->bytes, TRACK_ID, LOSS_TRACK_ID);
    bc_proto_text(self->bytes, TRACK_NAME, "Lost events");
    bc_proto_end(self->bytes, track);
    bc_packet_end(self->bytes, packet, self->out);
}

static void write_loss_edge(Writer *self, int64_t time_ns, int type)
{
    const size_t packet = bc_packet_begin(self->bytes);
    bc_proto_number(self->bytes, BC_PACKET_TIME, time_ns);
    const size_t event = bc_proto_begin(self->bytes, BC_PACKET_TRACK_EVENT);
    bc_proto_number(self->bytes, EVENT_TYPE, type);
    bc_proto_number(self->bytes, EVENT_TRACK, LOSS_TRACK_ID);
    if (type == SLICE_BEGIN)
        bc_proto_text(self->bytes, EVENT_NAME, "Events were lost: states here are not known");
    bc_proto_end(self->bytes, event);
    bc_packet_end(self->bytes, packet, self->out);
}

/* Slices on one track must nest, so those that overlap are joined. */
static void write_losses(Writer *self, BcSpan range)
{
    size_t count;
    const BcLossRow *losses = bc_report_losses(self->report, &count);
    for (size_t i = 0; i < count;) {
        BcSpan span = losses[i++].span;
        for (; i < count && losses[i].span.start_ns <= span.end_ns; i++)
            span.end_ns = MAX(span.end_ns, losses[i].span.end_ns);
        span = bc_span_clip(span, range);
        if (span.start_ns > span.end_ns)
            continue;
        write_loss_edge(self, span.start_ns, SLICE_BEGIN);
        write_loss_edge(self, span.end_ns, SLICE_END);
    }
}

static size_t begin_entry(Writer *self, uint32_t table, uint32_t id)
{
    const size_t start = bc_proto_begin(self->bytes, table);
    bc_proto_number(self->bytes, ENTRY_ID, id);
    return start;
}

static void define_text(Writer *self, uint32_t table, uint32_t id, const char *text)
{
    const size_t start = begin_entry(self, table, id);
    bc_proto_text(self->bytes, ENTRY_TEXT, text);
    bc_proto_end(self->bytes, start);
}

static void define_mapping(Writer *self, uint32_t id)
{
    define_text(self, INTERNED_PATH, id, bc_used_module(self->stacks, id));
    const size_t start = begin_entry(self, INTERNED_MAPPING, id);
    bc_proto_number(self->bytes, MAPPING_PATH, id);
    bc_proto_end(self->bytes, start);
}

/* Perfetto tells frames apart by their offsets, so each function's id serves as one. */
static void define_frame(Writer *self, uint32_t id)
{
    const BcUsedFunction function = bc_used_function(self->stacks, id);
    define_text(self, INTERNED_NAME, id, function.function->name);
    const size_t start = begin_entry(self, INTERNED_FRAME, id);
    bc_proto_number(self->bytes, FRAME_NAME, id);
    bc_proto_number(self->bytes, FRAME_MAPPING, function.module);
    bc_proto_number(self->bytes, FRAME_OFFSET, id);
    bc_proto_end(self->bytes, start);
}

static uint32_t function_of(const Writer *self, uint32_t node)
{
    return bc_used_frame(self->stacks, bc_used_node(self->stacks, node).frame).function;
}

static void define_stack(Writer *self, uint32_t leaf)
{
    const BcUsedCounts counts = bc_used_stacks_count(self->stacks);
    const size_t interned = bc_proto_begin(self->bytes, BC_PACKET_INTERNED);
    while (self->defined.modules < counts.modules)
        define_mapping(self, ++self->defined.modules);
    while (self->defined.functions < counts.functions)
        define_frame(self, ++self->defined.functions);

    g_array_set_size(self->trail, 0);
    for (uint32_t node = leaf; node; node = bc_used_node(self->stacks, node).parent)
        g_array_append_vals(self->trail, &(uint32_t){function_of(self, node)}, 1);
    const size_t stack = begin_entry(self, INTERNED_STACK, leaf);
    for (size_t i = self->trail->len; i--;)
        bc_proto_number(self->bytes, STACK_FRAME, g_array_index(self->trail, uint32_t, i));
    bc_proto_end(self->bytes, stack);
    bc_proto_end(self->bytes, interned);
    g_array_index(self->is_stack_defined, bool, leaf) = true;
}

static void write_sample(const BcSampleRow *sample, void *data)
{
    Writer *self = data;
    const uint32_t node = bc_used_stacks_add(self->stacks, sample->stack);
    const size_t packet = bc_packet_begin(self->bytes);
    bc_proto_number(self->bytes, BC_PACKET_TIME, sample->time_ns);
    bc_proto_number(self->bytes, BC_PACKET_SEQUENCE_FLAGS, SEQUENCE_USES_INTERNED);
    if (node >= self->is_stack_defined->len)
        g_array_set_size(self->is_stack_defined, node + 1);
    if (!g_array_index(self->is_stack_defined, bool, node))
        define_stack(self, node);

    const BcThread *thread = bc_thread_at(self->report, sample->thread);
    const BcProcess *process = bc_process_at(self->report, thread->process);
    const BcFunction *leaf = bc_used_function(self->stacks, function_of(self, node)).function;
    const size_t fields = bc_proto_begin(self->bytes, BC_PACKET_SAMPLE);
    if (sample->cpu < BC_MAX_CPUS)
        bc_proto_number(self->bytes, SAMPLE_CPU, sample->cpu);
    bc_proto_number(self->bytes, SAMPLE_PID, process->pid);
    bc_proto_number(self->bytes, SAMPLE_TID, thread->tid);
    bc_proto_number(self->bytes, SAMPLE_STACK, node);
    bc_proto_number(self->bytes, SAMPLE_MODE,
                    leaf->kind == BC_MODULE_KERNEL ? MODE_KERNEL : MODE_USER);
    bc_proto_end(self->bytes, fields);
    bc_packet_end(self->bytes, packet, self->out);
}

bool bc_perfetto_write(const BcExport *export, GError **error)
{
    const BcReport *report = bc_selection_report(export->selection);
    const BcSpan range = bc_selection_range(export->selection);
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(BcUsedStacks) stacks = bc_used_stacks_new(report);
    g_autoptr(GArray) is_stack_defined = g_array_new(false, true, sizeof(bool));
    g_autoptr(GArray) trail = g_array_new(false, false, sizeof(uint32_t));
    Writer writer = {
        report, bc_export_file_stream(export->file), bytes, stacks, {0}, is_stack_defined, trail};

    write_loss_track(&writer);
    write_processes(&writer, range.start_ns);
    write_losses(&writer, range);
    bc_progress_stage(export->progress, 0, 200);
    return bc_samples_visit(export->selection, write_sample, &writer, export->progress) &&
           bc_perfetto_write_scheduling(export);
}
