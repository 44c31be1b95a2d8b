#include "common/analysis/ended-waits.h"

#include "common/model/events.h"

/* A wait can be amended until its thread's next. Its waker is known by the time it ends, or just
 * after, but its stack may only come when the thread runs again. */
#define WAKER_AMENDING_NS BC_NS_PER_S

typedef struct {
    BcSpan span;
    uint32_t thread;
    bool as_waker;
    bool has_moved_on; /* `thread` has begun a later wait, so its earlier ones are final */
    GArray *waits;
    guint *latest; /* by thread: the place of its last in `waits`, plus one */
} Search;

static void offer(Search *self, const BcWaitRow *row)
{
    const int64_t end_ns = row->start_ns + row->blocked_ns;
    const bool is_wanted = row->woken && row->blocked_ns > 0 &&
                           bc_span_contains(self->span, end_ns - 1) &&
                           (self->as_waker ? row->waker.thread : row->thread) == self->thread;
    const BcWait wait = {{row->start_ns, end_ns},
                         row->blocked_ns,
                         BC_NOT_YET,
                         row->thread,
                         row->state,
                         row->stack,
                         row->waker,
                         .ended = is_wanted};
    guint *place = &self->latest[row->thread];
    if (*place && g_array_index(self->waits, BcWait, *place - 1).span.start_ns == row->start_ns)
        g_array_index(self->waits, BcWait, *place - 1) = wait;
    else if (is_wanted)
        *place = g_array_append_val(self->waits, wait)->len;
}

/* A wait that is not carried ends with its thread's next change, in the same window. */
static void offer_changes(Search *self, BcReport *report, size_t window)
{
    size_t n_threads;
    bc_report_threads(report, &n_threads);
    g_autofree const BcChangeRow **open = g_new0(const BcChangeRow *, n_threads);
    g_autoptr(GArray) openings = NULL;
    g_autoptr(GArray) changes = NULL;
    bc_report_read_states(report, window, &openings, &changes);
    for (size_t i = 0; i < changes->len; i++) {
        const BcChangeRow *change = &g_array_index(changes, BcChangeRow, i);
        const BcChangeRow *start = open[change->thread];
        if (start)
            offer(self, &(BcWaitRow){start->thread, start->state, start->time_ns,
                                     change->time_ns - start->time_ns, BC_NOT_YET, start->stack,
                                     start->waker, bc_state_is_awake(change->state)});
        open[change->thread] =
            bc_state_is_blocked(change->state) && !change->carried ? change : NULL;
    }
}

static void offer_rows(Search *self, const GArray *rows, BcSpan starting_in)
{
    for (size_t i = 0; i < rows->len; i++) {
        const BcWaitRow *row = &g_array_index(rows, BcWaitRow, i);
        if (bc_span_contains(starting_in, row->start_ns))
            offer(self, row);
        self->has_moved_on |= row->thread == self->thread && row->start_ns >= self->span.end_ns;
    }
}

static int by_end(const void *a, const void *b)
{
    const BcWait *left = a;
    const BcWait *right = b;
    return (left->span.end_ns > right->span.end_ns) - (left->span.end_ns < right->span.end_ns);
}

GArray *bc_waits_ended_in(BcReport *report, BcSpan span, uint32_t thread, bool as_waker,
                          BcProgress *progress)
{
    size_t n_threads, first, end;
    bc_report_threads(report, &n_threads);
    bc_report_find_windows(report, (BcSpan){span.start_ns, span.end_ns + 1}, &first, &end);
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(BcWait));
    g_autofree guint *latest = g_new0(guint, n_threads);
    Search search = {span, thread, as_waker, false, waits, latest};

    for (size_t i = first; i < bc_report_count_windows(report); i++) {
        const int64_t start_ns = bc_report_window(report, i).span.start_ns;
        const bool is_final = as_waker ? start_ns - span.end_ns > WAKER_AMENDING_NS
                                       : search.has_moved_on || !waits->len;
        if (i >= end && is_final)
            break;
        if (!bc_progress_step(progress, MIN(i, end) - first, end - first))
            return NULL;
        g_autoptr(GArray) rows = bc_report_read_waits(report, i);
        offer_rows(&search, rows, (BcSpan){0, start_ns});
        if (i < end)
            offer_changes(&search, report, i);
        offer_rows(&search, rows, (BcSpan){start_ns, INT64_MAX});
    }
    for (guint i = waits->len; i--;) {
        if (!g_array_index(waits, BcWait, i).ended) /* an amendment named another waker */
            g_array_remove_index_fast(waits, i);
    }
    g_array_sort(waits, by_end);
    return g_steal_pointer(&waits);
}
