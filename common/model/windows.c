/* Sorts a report's chunks into windows, and fills the gaps between them with empty ones. */
#include "common/model/report-private.h"

static BcWindow *last_window(const BcReport *self)
{
    return self->windows->len ? bc_report_window_at(self, self->windows->len - 1) : NULL;
}

static BcWindow *add_window(BcReport *self, BcSpan span, uint32_t epoch)
{
    g_array_append_vals(self->windows, &(BcWindow){span, epoch}, 1);
    return last_window(self);
}

/* Returns NULL for a chunk that goes back in time. */
static BcWindow *window_for(BcReport *self, const BcIndexRow *chunk)
{
    BcWindow *last = last_window(self);
    if (last && bc_span_equal(last->span, chunk->span) && last->epoch == chunk->epoch)
        return last;

    /* A report whose first epochs were dropped starts later than 0. */
    const int64_t first_ns = chunk->epoch ? chunk->span.start_ns : 0;
    const int64_t end_ns = last ? last->span.end_ns : first_ns;
    if (chunk->span.start_ns < end_ns)
        return NULL;
    if (chunk->span.start_ns > end_ns)
        add_window(self, (BcSpan){end_ns, chunk->span.start_ns}, last ? last->epoch : 0);
    return add_window(self, chunk->span, chunk->epoch);
}

static void place_chunk(BcReport *self, const BcIndexRow *chunk)
{
    if (!bc_span_length_ns(chunk->span)) {
        if (chunk->type == BC_CHUNK_WAITS && last_window(self) &&
            last_window(self)->span.end_ns == chunk->span.end_ns)
            last_window(self)->last_waits = chunk;
        return;
    }
    BcWindow *window = window_for(self, chunk);
    if (!window)
        self->damaged_chunks++;
    else if (chunk->type == BC_CHUNK_STATES)
        window->states = chunk;
    else if (chunk->type == BC_CHUNK_SAMPLES)
        window->samples = chunk;
    else if (chunk->type == BC_CHUNK_WAITS)
        window->waits = chunk;
    else
        window->summary = chunk;
}

void bc_windows_find(BcReport *self)
{
    const BcLayout *layout = bc_reader_layout(self->reader);
    for (size_t i = 0; i < layout->n_chunks; i++)
        if (layout->chunks[i].type >= BC_CHUNK_STATES && layout->chunks[i].type <= BC_CHUNK_SUMMARY)
            place_chunk(self, &layout->chunks[i]);

    /* Cut off before its samples, a window would show threads that run and are never sampled. */
    const BcWindow *last = last_window(self);
    if (last && !layout->is_closed && !last->samples && !last->waits && !last->summary)
        g_array_set_size(self->windows, self->windows->len - 1);
    if (self->windows->len)
        self->info.span =
            (BcSpan){bc_report_window_at(self, 0)->span.start_ns, last_window(self)->span.end_ns};
}
