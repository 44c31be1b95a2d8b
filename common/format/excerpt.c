#include "common/format/excerpt.h"

#include "common/format/prelude.h"
#include "common/format/schema.h"
#include "common/format/sink.h"

#include <string.h>

typedef struct {
    const BcReader *source;
    const BcLayout *layout;
    const BcExcerptPlan *plan;
    BcSink *sink;
    BcPrelude *prelude;
    size_t first; /* the first window's states chunk, or the number of chunks where there is none */
    uint32_t first_epoch;
    int64_t from_ns;
    char started[24];
    BcExcerptTotals totals;
} Excerpt;

/* Changes a row for the excerpt, and returns whether it belongs there. */
typedef bool (*EditFunc)(Excerpt *self, void *row);

static bool edit_property(Excerpt *self, void *data)
{
    BcPropertyRow *row = data;
    if (g_str_equal(row->name, BC_PROPERTY_STARTED)) {
        g_snprintf(self->started, sizeof self->started, "%" G_GINT64_FORMAT,
                   g_ascii_strtoll(row->value, NULL, 10) + self->from_ns);
        row->value = self->started;
    }
    return true;
}

static BcSpan shift_span(const Excerpt *self, BcSpan span)
{
    return (BcSpan){MAX(span.start_ns - self->from_ns, 0), MAX(span.end_ns - self->from_ns, 0)};
}

static bool edit_loss(Excerpt *self, void *data)
{
    BcLossRow *row = data;
    if (row->span.end_ns < self->from_ns)
        return false;
    row->span = shift_span(self, row->span);
    self->totals.lost += row->events;
    return true;
}

static bool edit_process(Excerpt *self, void *row)
{
    return !bc_prelude_process_has_gone(self->prelude, ((BcProcessRow *)row)->id);
}

static bool edit_thread(Excerpt *self, void *row)
{
    return !bc_prelude_thread_has_gone(self->prelude, ((BcThreadRow *)row)->id);
}

static bool edit_change(Excerpt *self, void *row)
{
    ((BcChangeRow *)row)->time_ns -= self->from_ns;
    return true;
}

static bool edit_sample(Excerpt *self, void *row)
{
    ((BcSampleRow *)row)->time_ns -= self->from_ns;
    return true;
}

static bool edit_wait(Excerpt *self, void *data)
{
    BcWaitRow *row = data;
    const int64_t cut_ns = MAX(self->from_ns - row->start_ns, 0);
    row->start_ns += cut_ns - self->from_ns;
    if (row->blocked_ns == BC_NOT_YET)
        return true;
    row->blocked_ns -= cut_ns;
    return row->blocked_ns >= 0;
}

static bool count_total(Excerpt *self, void *data)
{
    const BcThreadTotalRow *row = data;
    self->totals.samples += row->samples;
    self->totals.switches += (uint64_t)row->voluntary_switches + row->involuntary_switches;
    return true;
}

/* Every table that holds a time of day or of the capture must be here. Others are copied. */
static const struct {
    BcChunkType chunk;
    const BcTable *table;
    EditFunc edit;
} edits[] = {
    {BC_CHUNK_INFO, &bc_table_properties, edit_property},
    {BC_CHUNK_INFO, &bc_table_losses, edit_loss},
    {BC_CHUNK_DEFINITIONS, &bc_table_processes, edit_process},
    {BC_CHUNK_DEFINITIONS, &bc_table_threads, edit_thread},
    {BC_CHUNK_STATES, &bc_table_changes, edit_change},
    {BC_CHUNK_SAMPLES, &bc_table_samples, edit_sample},
    {BC_CHUNK_WAITS, &bc_table_waits, edit_wait},
    {BC_CHUNK_SUMMARY, &bc_table_thread_totals, count_total},
};

static GBytes *edit_table(Excerpt *self, GBytes *payload, const BcTable *table, EditFunc edit,
                          GError **error)
{
    g_autoptr(GArray) rows = bc_table_decode(table, payload, error);
    if (!rows)
        return NULL;
    size_t n_kept = 0;
    for (size_t i = 0; i < rows->len; i++) {
        char *row = rows->data + i * table->row_bytes;
        if (edit(self, row))
            memmove(rows->data + n_kept++ * table->row_bytes, row, table->row_bytes);
    }
    return bc_table_replace(table, payload, rows->data, n_kept);
}

/* Takes `payload`. `chunk` gives the epoch and the span, as the source has them. */
static bool put(Excerpt *self, BcChunkType type, const BcIndexRow *chunk, GBytes *payload,
                GError **error)
{
    for (size_t i = 0; payload && i < G_N_ELEMENTS(edits); i++) {
        if (edits[i].chunk != type)
            continue;
        g_autoptr(GBytes) old = payload;
        payload = edit_table(self, old, edits[i].table, edits[i].edit, error);
    }
    if (!payload)
        return false;
    bc_sink_put(self->sink, type, MAX(chunk->epoch, self->first_epoch) - self->first_epoch,
                shift_span(self, chunk->span), g_bytes_unref_to_array(payload));
    return true;
}

static GBytes *read_chunk(const Excerpt *self, const BcIndexRow *chunk, GError **error)
{
    if (self->plan->on_chunk)
        self->plan->on_chunk(self->plan->data);
    return bc_reader_read(self->source, chunk, error);
}

static void find_first_window(Excerpt *self)
{
    int64_t end_ns = 0;
    self->first = self->layout->n_chunks;
    for (size_t i = self->layout->n_chunks; i--;) {
        const BcIndexRow *chunk = &self->layout->chunks[i];
        if (chunk->type != BC_CHUNK_STATES)
            continue;
        end_ns = MAX(end_ns, chunk->span.end_ns);
        self->first = i;
        self->first_epoch = chunk->epoch;
        self->from_ns = chunk->span.start_ns;
        if (end_ns - self->from_ns >= self->plan->keep_ns)
            break;
    }
}

static bool read_prelude(Excerpt *self, GError **error)
{
    for (size_t i = 0; i < self->first; i++) {
        const BcIndexRow *chunk = &self->layout->chunks[i];
        const bool tells_of_threads = chunk->type == BC_CHUNK_DEFINITIONS ||
                                      chunk->type == BC_CHUNK_STATES ||
                                      chunk->type == BC_CHUNK_WAITS;
        if (chunk->epoch != self->first_epoch || !tells_of_threads)
            continue;
        g_autoptr(GBytes) payload = read_chunk(self, chunk, error);
        if (!payload || !bc_prelude_add(self->prelude, payload, error))
            return false;
    }
    bc_prelude_finish(self->prelude);
    return true;
}

/* One of the first window's tables. */
static GArray *read_rows(const Excerpt *self, BcChunkType type, const BcTable *table,
                         GError **error)
{
    const BcIndexRow *chunk = &self->layout->chunks[self->first];
    const BcIndexRow *end = self->layout->chunks + self->layout->n_chunks;
    while (chunk < end && chunk->type < type)
        chunk++;
    if (chunk == end || chunk->type != type)
        return bc_table_new_rows(table);
    g_autoptr(GBytes) payload = read_chunk(self, chunk, error);
    return payload ? bc_table_decode(table, payload, error) : NULL;
}

static bool put_rows(Excerpt *self, BcChunkType type, const BcTable *first_table,
                     const GArray *first, const BcTable *second_table, const GArray *second,
                     GError **error)
{
    if (!first->len && !second)
        return true;
    GByteArray *payload = g_byte_array_new();
    bc_table_encode(first_table, first->data, first->len, payload);
    if (second)
        bc_table_encode(second_table, second->data, second->len, payload);
    return put(self, type, &self->layout->chunks[self->first], g_byte_array_free_to_bytes(payload),
               error);
}

static bool put_first_window(Excerpt *self, GError **error)
{
    g_autoptr(GArray) openings = read_rows(self, BC_CHUNK_STATES, &bc_table_openings, error);
    g_autoptr(GArray) changes =
        openings ? read_rows(self, BC_CHUNK_STATES, &bc_table_changes, error) : NULL;
    g_autoptr(GArray) samples =
        changes ? read_rows(self, BC_CHUNK_SAMPLES, &bc_table_samples, error) : NULL;
    g_autoptr(GArray) waits =
        samples ? read_rows(self, BC_CHUNK_WAITS, &bc_table_waits, error) : NULL;
    if (!waits)
        return false;

    BcWindowRows window = {self->layout->chunks[self->first].span, openings, changes, samples};
    bc_prelude_open_window(self->prelude, &window, waits);
    g_autoptr(GArray) threads = bc_table_new_rows(&bc_table_thread_totals);
    g_autoptr(GArray) cpus = bc_table_new_rows(&bc_table_cpu_totals);
    bc_summary_compute(&window, threads, cpus);
    return put_rows(self, BC_CHUNK_STATES, &bc_table_openings, openings, &bc_table_changes, changes,
                    error) &&
           put_rows(self, BC_CHUNK_SAMPLES, &bc_table_samples, samples, NULL, NULL, error) &&
           put_rows(self, BC_CHUNK_WAITS, &bc_table_waits, waits, NULL, NULL, error) &&
           put_rows(self, BC_CHUNK_SUMMARY, &bc_table_thread_totals, threads, &bc_table_cpu_totals,
                    cpus, error);
}

static void put_omitted_time(Excerpt *self)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, self->from_ns);
    GByteArray *payload = g_byte_array_new();
    bc_table_encode(&bc_table_properties, &(BcPropertyRow){BC_PROPERTY_OMITTED, text}, 1, payload);
    bc_sink_put(self->sink, BC_CHUNK_INFO, 0, (BcSpan){0}, payload);
}

static bool is_copied(const Excerpt *self, size_t place)
{
    const BcIndexRow *chunk = &self->layout->chunks[place];
    /* A loss is written as it begins, which may be in an earlier epoch. */
    if (chunk->type == BC_CHUNK_INFO)
        return true;
    if (chunk->type <= BC_CHUNK_NAMES)
        return chunk->epoch >= self->first_epoch;
    return chunk->type <= BC_CHUNK_SUMMARY && place > self->first &&
           !bc_span_equal(chunk->span, self->layout->chunks[self->first].span);
}

bool bc_excerpt_write(const BcReader *source, const BcExcerptPlan *plan, int fd,
                      BcExcerptTotals *totals, GError **error)
{
    g_autoptr(BcSink) sink = bc_sink_new(fd);
    g_autoptr(BcPrelude) prelude = bc_prelude_new();
    Excerpt self = {source, bc_reader_layout(source), plan, sink, prelude};
    find_first_window(&self);
    if (!read_prelude(&self, error))
        return false;

    put_omitted_time(&self);
    for (size_t i = 0; i < self.layout->n_chunks && !bc_sink_has_failed(sink); i++) {
        const BcIndexRow *chunk = &self.layout->chunks[i];
        if (i == self.first && !put_first_window(&self, error))
            return false;
        if (is_copied(&self, i) &&
            !put(&self, chunk->type, chunk, read_chunk(&self, chunk, error), error))
            return false;
    }
    const bool is_written = bc_sink_finish(sink, error);
    *totals = self.totals;
    totals->bytes = bc_sink_written_bytes(sink);
    return is_written;
}
