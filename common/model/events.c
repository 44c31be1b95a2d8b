#include "common/model/events.h"

#include "common/format/schema.h"
#include "common/model/report-private.h"
#include "common/model/search.h"

#include <string.h>

#define FEW_THREADS 64

size_t bc_report_count_windows(const BcReport *self)
{
    return self->windows->len;
}

BcWindowInfo bc_report_window(const BcReport *self, size_t window)
{
    const BcWindow *found = bc_report_window_at(self, window);
    return (BcWindowInfo){found->span, found->epoch, found->is_blind};
}

void bc_report_find_windows(const BcReport *self, BcSpan range, size_t *first, size_t *end)
{
    const BcWindow *windows = (const BcWindow *)self->windows->data;
    *end = *first = BC_COUNT_UP_TO(windows, self->windows->len, span.end_ns, range.start_ns);
    if (range.end_ns > range.start_ns)
        *end = BC_COUNT_UP_TO(windows, self->windows->len, span.start_ns, range.end_ns - 1);
}

/* An epoch's first window restates them, unless damage has taken it. */
size_t bc_report_find_restatement(const BcReport *self, size_t window)
{
    if (bc_report_info(self)->is_damaged)
        return 0;
    const uint32_t epoch = bc_report_window(self, window).epoch;
    while (window && bc_report_window(self, window - 1).epoch == epoch)
        window--;
    return window;
}

static void mark_mentions(const BcReport *self, uint32_t thread, bool *mentions)
{
    BcHistoryCursor cursor;
    size_t window = 0;
    for (bc_history_start(bc_report_history(self, (BcRow){thread}), &cursor);
         !bc_history_is_at_end(&cursor); bc_history_step(&cursor))
        mentions[window = bc_report_window_from(self, window, cursor.entry.span.start_ns)] = true;
}

bool *bc_report_windows_mentioning(const BcReport *self, const bool *threads)
{
    size_t n_threads = 0;
    for (uint32_t i = 0; i < self->threads->len; i++)
        n_threads += threads[i];
    const bool may_all = n_threads > FEW_THREADS || !self->info.complete;
    bool *mentions = memset(g_new(bool, self->windows->len + 1), may_all, self->windows->len + 1);
    for (uint32_t i = 0; !may_all && i < self->threads->len; i++)
        if (threads[i])
            mark_mentions(self, i, mentions);
    return mentions;
}

static GArray *decode(const BcReport *self, const BcIndexRow *chunk, const BcTable *table)
{
    if (!chunk)
        return bc_table_new_rows(table);
    g_autoptr(GBytes) payload = bc_reader_read(self->reader, chunk, NULL);
    return payload ? bc_table_decode(table, payload, NULL) : NULL;
}

/* For rows that start with their time. */
static bool is_in_order(GArray *rows, BcSpan span)
{
    const size_t row_bytes = g_array_get_element_size(rows);
    for (size_t i = 0; i < rows->len; i++) {
        int64_t time_ns;
        memcpy(&time_ns, rows->data + i * row_bytes, sizeof time_ns);
        if (!bc_span_contains(span, time_ns))
            return false;
        span.start_ns = time_ns;
    }
    return true;
}

GArray *bc_events_decode_samples(const BcReport *self, const BcWindow *window)
{
    g_autoptr(GArray) rows = decode(self, window->samples, &bc_table_samples);
    return rows && is_in_order(rows, window->span) ? g_steal_pointer(&rows) : NULL;
}

static uint32_t known_state(uint32_t state)
{
    return state < BC_N_STATES ? state : BC_STATE_UNKNOWN;
}

bool bc_events_decode_states(const BcReport *self, const BcWindow *window, GArray **openings,
                             GArray **changes)
{
    g_autoptr(GBytes) payload =
        window->states ? bc_reader_read(self->reader, window->states, NULL) : g_bytes_new(NULL, 0);
    *openings = payload ? bc_table_decode(&bc_table_openings, payload, NULL) : NULL;
    *changes = payload ? bc_table_decode(&bc_table_changes, payload, NULL) : NULL;
    const bool ok = *openings && *changes && is_in_order(*changes, window->span);
    *openings = *openings ?: bc_table_new_rows(&bc_table_openings);
    *changes = *changes ?: bc_table_new_rows(&bc_table_changes);
    if (!ok) {
        g_array_set_size(*openings, 0);
        g_array_set_size(*changes, 0);
    }

    for (size_t i = 0; i < (*openings)->len; i++) {
        BcOpeningRow *row = &g_array_index(*openings, BcOpeningRow, i);
        row->state = known_state(row->state);
    }
    for (size_t i = 0; i < (*changes)->len; i++) {
        BcChangeRow *row = &g_array_index(*changes, BcChangeRow, i);
        row->state = known_state(row->state);
    }
    return ok;
}

static GArray *or_no_rows(BcReport *self, GArray *rows, const BcTable *table)
{
    if (!rows)
        g_atomic_int_set(&self->has_late_damage, true);
    return rows ?: bc_table_new_rows(table);
}

/* Turns the id at `offset` in each row into an index, and drops the rows of unheard-of threads. */
static void resolve_threads(const BcReport *self, GArray *rows, size_t offset)
{
    const size_t row_bytes = g_array_get_element_size(rows);
    size_t n_kept = 0;
    for (size_t i = 0; i < rows->len; i++) {
        char *row = rows->data + i * row_bytes;
        uint32_t *thread = (uint32_t *)(row + offset);
        *thread = bc_tasks_find_thread(self, *thread);
        if (*thread == BC_NO_INDEX)
            continue;
        if (n_kept != i)
            memcpy(rows->data + n_kept * row_bytes, row, row_bytes);
        n_kept++;
    }
    g_array_set_size(rows, n_kept);
}

/* Turns the stack id at `offset` in each row into an index, and id 0 into `none`. The map is larger
 * than the caches, so the loop has no branch that would keep its misses from overlapping. */
static void resolve_stacks(const BcReport *self, uint32_t epoch_number, GArray *rows, size_t offset,
                           uint32_t none)
{
    bc_definitions_need_code(self);
    const BcEpoch *epoch = g_hash_table_lookup(self->epochs, GUINT_TO_POINTER(epoch_number));
    uint32_t n_leading = 0;
    const uint32_t *leading = epoch ? bc_id_map_leading(epoch->stacks, &n_leading) : NULL;
    const size_t row_bytes = g_array_get_element_size(rows), n_rows = rows->len;
    for (size_t i = 0; i < n_rows; i++) {
        uint32_t *stack = (uint32_t *)(rows->data + i * row_bytes + offset);
        const uint32_t id = *stack, if_none = -(uint32_t)!id;
        uint32_t found = BC_STACK_UNKNOWN;
        if (G_LIKELY(n_leading && id <= n_leading))
            found = leading[(id - 1) & ~if_none];
        else if (epoch)
            found = bc_id_map_find(epoch->stacks, id);
        *stack = (found & ~if_none) | (none & if_none);
    }
}

/* For the BcWakerRow at `offset` in each row. */
static void resolve_wakers(const BcReport *self, uint32_t epoch, GArray *rows, size_t offset)
{
    resolve_stacks(self, epoch, rows, offset + offsetof(BcWakerRow, stack), BC_NO_INDEX);
    const size_t row_bytes = g_array_get_element_size(rows), n_rows = rows->len;
    for (size_t i = 0; i < n_rows; i++) {
        BcWakerRow *waker = (BcWakerRow *)(rows->data + i * row_bytes + offset);
        if (waker->kind >= BC_N_WAKER_KINDS)
            waker->kind = BC_WAKER_NONE;
        waker->thread =
            bc_tasks_find_thread(self, waker->thread) | -(uint32_t)(waker->kind != BC_WAKER_THREAD);
    }
}

GArray *bc_events_read_bare_samples(BcReport *self, size_t window)
{
    const BcWindow *found = bc_report_window_at(self, window);
    GArray *rows = or_no_rows(self, bc_events_decode_samples(self, found), &bc_table_samples);
    resolve_threads(self, rows, offsetof(BcSampleRow, thread));
    return rows;
}

GArray *bc_report_read_samples(BcReport *self, size_t window)
{
    GArray *rows = bc_events_read_bare_samples(self, window);
    resolve_stacks(self, bc_report_window_at(self, window)->epoch, rows,
                   offsetof(BcSampleRow, stack), BC_STACK_UNKNOWN);
    return rows;
}

static bool wait_is_sound(const BcWaitRow *row, int64_t end_ns)
{
    return bc_state_is_blocked(row->state) && row->start_ns >= 0 && row->start_ns <= end_ns &&
           row->blocked_ns >= BC_NOT_YET && row->blocked_ns <= end_ns - row->start_ns &&
           row->latency_ns >= BC_NOT_YET && row->latency_ns <= end_ns;
}

static void append_waits(BcReport *self, const BcIndexRow *chunk, GArray *waits)
{
    if (!chunk)
        return;
    g_autoptr(GArray) rows =
        or_no_rows(self, decode(self, chunk, &bc_table_waits), &bc_table_waits);
    resolve_threads(self, rows, offsetof(BcWaitRow, thread));
    resolve_stacks(self, chunk->epoch, rows, offsetof(BcWaitRow, stack), BC_NO_INDEX);
    resolve_wakers(self, chunk->epoch, rows, offsetof(BcWaitRow, waker));
    BcWaitRow *all = (BcWaitRow *)rows->data;
    size_t n_sound = 0;
    for (size_t i = 0; i < rows->len; i++)
        if (wait_is_sound(&all[i], chunk->span.end_ns))
            all[n_sound++] = all[i];
    g_array_append_vals(waits, all, n_sound);
}

GArray *bc_report_read_waits(BcReport *self, size_t window)
{
    GArray *waits = bc_table_new_rows(&bc_table_waits);
    append_waits(self, bc_report_window_at(self, window)->waits, waits);
    append_waits(self, bc_report_window_at(self, window)->last_waits, waits);
    return waits;
}

static void open_as_unknown(const BcReport *self, const BcWindow *window, GArray *openings)
{
    g_autoptr(GArray) totals = decode(self, window->summary, &bc_table_thread_totals);
    for (size_t i = 0; totals && i < totals->len; i++) {
        const BcOpeningRow row = {g_array_index(totals, BcThreadTotalRow, i).thread};
        g_array_append_val(openings, row);
    }
}

bool bc_events_read_bare_states(BcReport *self, size_t window, GArray **openings, GArray **changes)
{
    const BcWindow *found = bc_report_window_at(self, window);
    const bool decoded = bc_events_decode_states(self, found, openings, changes);
    if (!decoded)
        g_atomic_int_set(&self->has_late_damage, true);
    if (!decoded || found->lost_states)
        open_as_unknown(self, found, *openings);

    resolve_threads(self, *openings, offsetof(BcOpeningRow, thread));
    resolve_threads(self, *changes, offsetof(BcChangeRow, thread));
    return decoded && !found->lost_states;
}

bool bc_report_read_states(BcReport *self, size_t window, GArray **openings, GArray **changes)
{
    const bool is_whole = bc_events_read_bare_states(self, window, openings, changes);
    const uint32_t epoch = bc_report_window_at(self, window)->epoch;
    resolve_stacks(self, epoch, *changes, offsetof(BcChangeRow, stack), BC_NO_INDEX);
    resolve_wakers(self, epoch, *changes, offsetof(BcChangeRow, waker));
    return is_whole;
}

GArray *bc_events_read_wait_edges(BcReport *self, size_t window)
{
    const BcWindow *found = bc_report_window_at(self, window);
    GArray *rows = decode(self, found->states, &bc_table_wait_edges);
    if (rows && !is_in_order(rows, found->span))
        g_clear_pointer(&rows, g_array_unref);
    rows = or_no_rows(self, rows, &bc_table_wait_edges);
    resolve_threads(self, rows, offsetof(BcChangeRow, thread));
    resolve_stacks(self, found->epoch, rows, offsetof(BcChangeRow, stack), BC_NO_INDEX);
    return rows;
}
