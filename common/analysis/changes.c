#include "common/analysis/changes.h"

#include "common/model/events.h"

typedef struct {
    const bool *threads; /* those selected */
    size_t n_threads;
    BcSpan range;
    BcStateChangeFunc func;
    void *data;
    BcStay *stays; /* by thread */
    bool has_entered_range;
} Walk;

static void enter_range(Walk *self)
{
    self->has_entered_range = true;
    const BcSpan edge = {self->range.start_ns, self->range.start_ns};
    for (uint32_t i = 0; i < self->n_threads; i++) {
        BcStay *stay = &self->stays[i];
        stay->span = edge;
        if (stay->state != BC_STATE_ABSENT)
            self->func(
                &(BcStateChange){{edge, i, BC_STATE_ABSENT, BC_CPU_NONE}, stay->state, stay->cpu},
                self->data);
    }
}

static void change(Walk *self, int64_t time_ns, uint32_t thread, BcState state, uint32_t cpu)
{
    if (!self->threads[thread])
        return;
    if (!self->has_entered_range && time_ns > self->range.start_ns)
        enter_range(self);
    BcStay *stay = &self->stays[thread];
    stay->span.end_ns = time_ns;
    if (self->has_entered_range)
        self->func(&(BcStateChange){*stay, state, cpu}, self->data);
    *stay = (BcStay){{time_ns}, thread, state, cpu};
}

/* Moves every live thread to `state`. */
static void change_all(Walk *self, int64_t time_ns, BcState state)
{
    for (uint32_t i = 0; i < self->n_threads; i++)
        if (self->stays[i].state != BC_STATE_ABSENT && self->stays[i].state != state)
            change(self, time_ns, i, state, BC_CPU_NONE);
}

static void walk_window(Walk *self, BcReport *report, size_t window)
{
    const BcWindowInfo info = bc_report_window(report, window);
    g_autoptr(GArray) openings = NULL;
    g_autoptr(GArray) changes = NULL;
    bc_report_read_states(report, window, &openings, &changes);
    if (info.is_blind)
        change_all(self, info.span.start_ns, BC_STATE_UNKNOWN);
    for (size_t i = 0; i < openings->len; i++) {
        const BcOpeningRow *row = &g_array_index(openings, BcOpeningRow, i);
        if (row->state != self->stays[row->thread].state)
            change(self, info.span.start_ns, row->thread, row->state, row->cpu);
    }
    for (size_t i = 0; i < changes->len; i++) {
        const BcChangeRow *row = &g_array_index(changes, BcChangeRow, i);
        if (row->time_ns < self->range.end_ns)
            change(self, row->time_ns, row->thread, row->state, row->cpu);
    }
}

bool bc_changes_visit(const BcSelection *selection, BcStateChangeFunc func, void *data,
                      BcProgress *progress)
{
    BcReport *report = bc_selection_report(selection);
    Walk walk = {bc_selection_threads(selection), 0, bc_selection_range(selection), func, data};
    size_t first, end;
    bc_report_find_windows(report, walk.range, &first, &end);
    if (first >= end)
        return true;
    bc_report_threads(report, &walk.n_threads);
    g_autofree BcStay *stays = walk.stays = g_new0(BcStay, walk.n_threads + 1);
    for (uint32_t i = 0; i < walk.n_threads; i++)
        stays[i] = (BcStay){{0}, i, BC_STATE_ABSENT, BC_CPU_NONE};

    const size_t from = bc_report_find_restatement(report, first);
    for (size_t window = from; window < end; window++) {
        if (!bc_progress_step(progress, window - from, end - from))
            return false;
        walk_window(&walk, report, window);
    }
    change_all(&walk, walk.range.end_ns, BC_STATE_ABSENT);
    return true;
}
