/* In a whole report, a wait is either carried, and then in the wait chunks, or starts and ends with
 * two changes of one window. */
#include "common/analysis/wait-spans.h"

#include "common/analysis/waits.h"
#include "common/model/events.h"
#include "common/model/read-ahead.h"
#include "common/model/report-private.h"
#include "common/model/stack-weights.h"

#define NO_WAIT ((BcSpan){-1, -1})

typedef struct {
    BcReport *report;
    BcSpan range;
    const bool *threads;
    const bool *mentions;
    size_t n_threads;
    BcWaitSpanFunc func;
    void *data;
    BcWaitSpan *carried; /* each thread's latest, which a later row may replace */
    size_t n_unsettled;  /* those that start before the range's end */
} Pass;

typedef struct {
    GArray *rows; /* BcWaitRow */
    size_t n_inner;
    BcWaitSpan *inner;
} Window;

static void window_free(void *data)
{
    Window *window = data;
    g_array_unref(window->rows);
    g_free(window->inner);
    g_free(window);
}

static void find_inner(const Pass *self, size_t number, Window *window)
{
    g_autoptr(GArray) changes = bc_events_read_wait_edges(self->report, number);
    g_autofree const BcChangeRow **starts = g_new0(const BcChangeRow *, self->n_threads);
    window->inner = g_new(BcWaitSpan, changes->len);
    for (guint i = 0; i < changes->len; i++) {
        const BcChangeRow *change = &g_array_index(changes, BcChangeRow, i);
        if (!self->threads[change->thread])
            continue;
        const BcChangeRow *start = starts[change->thread];
        if (start)
            window->inner[window->n_inner++] =
                (BcWaitSpan){{start->time_ns, change->time_ns}, start->thread, start->stack};
        starts[change->thread] =
            bc_state_is_blocked(change->state) && !change->carried ? change : NULL;
    }
    window->inner = g_renew(BcWaitSpan, window->inner, window->n_inner);
}

static void *read_window(size_t number, void *data)
{
    const Pass *self = data;
    if (!self->mentions[number] && number + 1 < bc_report_count_windows(self->report))
        return NULL;
    Window *window = g_new0(Window, 1);
    window->rows = bc_report_read_waits(self->report, number);
    if (bc_span_length_ns(bc_span_clip(bc_report_window(self->report, number).span, self->range)))
        find_inner(self, number, window);
    return window;
}

static void hand_out(const Pass *self, BcWaitSpan wait)
{
    wait.span = bc_span_clip(wait.span, self->range);
    if (bc_span_length_ns(wait.span))
        self->func(&wait, self->data);
}

static void take_row(Pass *self, const BcWaitRow *row)
{
    BcWaitSpan *latest = &self->carried[row->thread];
    if (!self->threads[row->thread] || row->start_ns < latest->span.start_ns)
        return;
    if (row->start_ns > latest->span.start_ns) {
        self->n_unsettled += row->start_ns < self->range.end_ns;
        self->n_unsettled -=
            latest->span.start_ns >= 0 && latest->span.start_ns < self->range.end_ns;
        latest->span.end_ns = MIN(latest->span.end_ns, row->start_ns);
        hand_out(self, *latest);
    }
    const int64_t end_ns = row->blocked_ns == BC_NOT_YET ? bc_report_info(self->report)->span.end_ns
                                                         : row->start_ns + row->blocked_ns;
    *latest = (BcWaitSpan){{row->start_ns, end_ns}, row->thread, row->stack};
}

static bool pass_over(Pass *self, BcProgress *progress)
{
    size_t first, end;
    bc_report_find_windows(self->report, self->range, &first, &end);
    if (first >= end)
        return true;
    /* An epoch's first window restates the waits that are open. */
    for (const uint32_t epoch = bc_report_window(self->report, first).epoch;
         first && bc_report_window(self->report, first - 1).epoch == epoch;)
        first--;

    const size_t n_windows = bc_report_count_windows(self->report);
    g_autoptr(BcReadAhead) ahead =
        bc_read_ahead_new(first, n_windows, read_window, window_free, self);
    for (size_t i = first; i < n_windows && (i < end || self->n_unsettled); i++) {
        if (!bc_progress_step(progress, MIN(i, end) - first, end - first))
            return false;
        Window *window = bc_read_ahead_take(ahead);
        for (size_t k = 0; window && k < window->n_inner; k++)
            hand_out(self, window->inner[k]);
        for (size_t k = 0; window && k < window->rows->len; k++)
            take_row(self, &g_array_index(window->rows, BcWaitRow, k));
        g_clear_pointer(&window, window_free);
    }
    for (size_t i = 0; i < self->n_threads; i++)
        hand_out(self, self->carried[i]);
    return true;
}

static void take_wait(const BcWait *wait, void *data)
{
    const Pass *self = data;
    self->func(&(BcWaitSpan){wait->span, wait->thread, wait->stack}, self->data);
}

bool bc_wait_spans_visit(const BcSelection *selection, BcWaitSpanFunc func,
                         void (*forget)(void *data), void *data, BcProgress *progress)
{
    BcReport *report = bc_selection_report(selection);
    Pass pass = {report, bc_selection_range(selection), bc_selection_threads(selection),
                 .func = func, .data = data};
    if (bc_report_is_whole(report)) {
        bc_report_threads(report, &pass.n_threads);
        g_autofree bool *mentions = bc_report_windows_mentioning(report, pass.threads);
        g_autofree BcWaitSpan *carried = pass.carried = g_new(BcWaitSpan, pass.n_threads);
        pass.mentions = mentions;
        for (size_t i = 0; i < pass.n_threads; i++)
            carried[i] = (BcWaitSpan){NO_WAIT};
        if (!pass_over(&pass, progress))
            return false;
        if (bc_report_is_whole(report))
            return true;
        forget(data);
    }
    return bc_waits_visit(selection, take_wait, &pass, progress);
}
