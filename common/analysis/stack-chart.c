#include "common/analysis/stack-chart.h"

#include "common/analysis/telling-frames.h"
#include "common/analysis/waits.h"
#include "common/model/events.h"
#include "common/model/timeline.h"

#define MAX_USUAL_DEPTH 64
#define DEPTH_POLLS 1000

struct BcStackChart {
    BcGrains grains;
    BcChartPiece *pieces; /* by grain; an empty one has no span */
    size_t usual_depth;
};

static bool is_empty(const BcChartPiece *piece)
{
    return !bc_span_length_ns(piece->span);
}

static void put(BcStackChart *self, const BcChartPiece *piece)
{
    size_t first, end;
    bc_grains_find(self->grains, piece->span, &first, &end);
    for (size_t i = first; i < end; i++) {
        const int64_t time_ns = self->grains.start_ns + self->grains.grain_ns * (int64_t)i;
        if (piece->span.start_ns <= time_ns || (!piece->is_wait && is_empty(&self->pieces[i])))
            self->pieces[i] = *piece;
    }
}

/* Follows the thread's samples and switches in time order. */
typedef struct {
    BcStackChart *chart;
    uint32_t thread;
    int64_t period_ns;
    int64_t switched_ns;
    BcChartPiece latest; /* whose end the next event may bring forward */
} Walk;

static void end_latest(Walk *self, int64_t time_ns)
{
    self->latest.span.end_ns = MIN(self->latest.span.end_ns, time_ns);
    put(self->chart, &self->latest);
    self->latest = (BcChartPiece){0};
}

static void take_switch(Walk *self, int64_t time_ns)
{
    end_latest(self, MAX(time_ns, self->latest.sample_ns + 1));
    self->switched_ns = time_ns;
}

static void take_sample(Walk *self, const BcSampleRow *sample)
{
    const int64_t time_ns = sample->time_ns;
    int64_t start_ns = MAX(time_ns - self->period_ns, self->switched_ns);
    if (!is_empty(&self->latest)) {
        const int64_t midway_ns = time_ns - (time_ns - self->latest.sample_ns) / 2;
        start_ns = MAX(start_ns, midway_ns);
        end_latest(self, midway_ns);
    }
    self->latest = (BcChartPiece){{start_ns, time_ns + self->period_ns}, time_ns, sample->stack};
}

static void walk_window(Walk *self, BcReport *report, size_t window)
{
    g_autoptr(GArray) samples = bc_report_read_samples(report, window);
    g_autoptr(GArray) openings = NULL;
    g_autoptr(GArray) changes = NULL;
    /* Inside a grain this wide, it cannot show where a switch cuts a sample's time short. */
    if (self->chart->grains.grain_ns > 2 * self->period_ns)
        changes = g_array_new(false, false, sizeof(BcChangeRow));
    else
        bc_report_read_states(report, window, &openings, &changes);

    for (size_t s = 0, c = 0; s < samples->len || c < changes->len;) {
        const BcSampleRow *sample =
            s < samples->len ? &g_array_index(samples, BcSampleRow, s) : NULL;
        const BcChangeRow *change =
            c < changes->len ? &g_array_index(changes, BcChangeRow, c) : NULL;
        if (sample && sample->thread != self->thread) {
            s++;
        } else if (change && change->thread != self->thread) {
            c++;
        } else if (change && (!sample || change->time_ns <= sample->time_ns)) {
            take_switch(self, change->time_ns);
            c++;
        } else if (sample) {
            take_sample(self, sample);
            s++;
        }
    }
}

static bool has_samples(BcReport *report, uint32_t thread, BcSpan span)
{
    BcThreadColumn column;
    bc_timeline_thread(report, thread, (BcColumns){span, 1}, &column);
    return column.samples > 0;
}

static bool put_samples(BcStackChart *self, BcReport *report, uint32_t thread, BcProgress *progress)
{
    const int64_t period_ns = MAX(BC_NS_PER_S / MAX(bc_report_info(report)->sample_hz, 1), 1);
    const BcSpan span = bc_grains_span(self->grains);
    Walk walk = {self, thread, period_ns};
    size_t first, end;
    bc_report_find_windows(report, (BcSpan){span.start_ns - period_ns, span.end_ns + period_ns},
                           &first, &end);
    for (size_t i = first; i < end; i++) {
        if (!bc_progress_step(progress, i - first, end - first))
            return false;
        const BcSpan window = bc_report_window(report, i).span;
        const bool is_sampled = has_samples(report, thread, window);

        /* What happened in a window that is not read is not known, so no sample reaches into it. */
        if (i == first || !is_sampled)
            take_switch(&walk, window.start_ns);
        if (is_sampled)
            walk_window(&walk, report, i);
        if (i + 1 == end || !is_sampled)
            take_switch(&walk, window.end_ns);
    }
    return true;
}

static void put_wait(const BcWait *wait, void *chart)
{
    put(chart, &(BcChartPiece){wait->span, 0, wait->stack, true});
}

static size_t find_usual_depth(const BcStackChart *self, const BcReport *report, bool of_waits)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(uint32_t));
    size_t counts[MAX_USUAL_DEPTH + 1] = {0};
    size_t total = 0, depth = 0;
    for (size_t i = 0; i < self->grains.count; i += self->grains.count / DEPTH_POLLS + 1) {
        if (is_empty(&self->pieces[i]) || self->pieces[i].is_wait != of_waits)
            continue;
        bc_chart_piece_functions(&self->pieces[i], report, functions);
        counts[MIN(functions->len, MAX_USUAL_DEPTH)]++;
        total++;
    }
    for (size_t seen = counts[0]; 10 * seen < 9 * total;)
        seen += counts[++depth];
    return depth;
}

BcStackChart *bc_stack_chart_new(BcReport *report, uint32_t thread, BcGrains grains,
                                 BcProgress *progress)
{
    g_autoptr(BcStackChart) self = g_new(BcStackChart, 1);
    *self = (BcStackChart){grains, g_new0(BcChartPiece, grains.count)};
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    bc_selection_add_thread(selection, thread);
    bc_selection_set_range(selection, bc_grains_span(grains));
    if (!put_samples(self, report, thread, progress) ||
        !bc_waits_visit(selection, put_wait, self, progress))
        return NULL;
    const size_t waiting = find_usual_depth(self, report, true);
    const size_t running = find_usual_depth(self, report, false);
    self->usual_depth = MAX(waiting, running);
    return g_steal_pointer(&self);
}

void bc_stack_chart_free(BcStackChart *self)
{
    g_free(self->pieces);
    g_free(self);
}

const BcChartPiece *bc_stack_chart_at(const BcStackChart *self, BcSpan column)
{
    size_t first, end;
    bc_grains_find(self->grains, column, &first, &end);
    for (size_t i = first; i < end; i++) {
        const BcChartPiece *piece = &self->pieces[i];
        if (!is_empty(piece) && (i == first || !piece->is_wait))
            return piece;
    }
    return NULL;
}

size_t bc_stack_chart_usual_depth(const BcStackChart *self)
{
    return self->usual_depth;
}

static bool starts_every_thread(const char *name)
{
    static const char *const names[] = {
        "_start",  "__libc_start_main", "__libc_start_call_main", "clone",        "clone3",
        "__clone", "__clone3",          "start_thread",           "thread_start", NULL,
    };
    return g_strv_contains(names, name);
}

void bc_chart_piece_functions(const BcChartPiece *self, const BcReport *report, GArray *functions)
{
    size_t count;
    const BcFunction *all = bc_report_functions(report, &count);
    bc_report_stack_functions(report, self->stack, functions);
    const uint32_t *path = (const uint32_t *)functions->data;

    const size_t end = self->is_wait ? bc_depth_of_last_call(report, functions) : functions->len;
    size_t first = 0;
    while (first + 1 < end && starts_every_thread(all[path[first]].name))
        first++;
    g_array_set_size(functions, end);
    if (first)
        g_array_remove_range(functions, 0, first);
}
