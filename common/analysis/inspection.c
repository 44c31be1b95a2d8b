#include "common/analysis/inspection.h"

#include "common/analysis/samples.h"
#include "common/model/events.h"

#include <stdlib.h>

BcInspection bc_inspect_stay(BcReport *report, uint32_t thread, int64_t time_ns,
                             BcProgress *progress)
{
    BcInspection self = {thread, time_ns};
    self.has_stay = bc_timeline_thread_stay(report, thread, time_ns, &self.stay);
    self.has_wait = self.has_stay && bc_wake_up_behind(report, &self.stay, &self.wait, progress);
    return self;
}

BcInspection bc_inspect_sample(BcReport *report, uint32_t thread, int64_t time_ns)
{
    BcInspection self = {thread, time_ns};
    self.has_stay = bc_timeline_thread_stay(report, thread, time_ns, &self.stay);
    self.has_sample = bc_sample_nearest(report, thread, time_ns, 0, &self.sample);
    return self;
}

typedef struct {
    int64_t time_ns;
    int64_t distance_ns;
    BcSampleRow *sample;
} Nearest;

static void keep_if_nearer(const BcSampleRow *sample, void *data)
{
    Nearest *self = data;
    const int64_t distance_ns = ABS(sample->time_ns - self->time_ns);
    if (distance_ns < self->distance_ns) {
        self->distance_ns = distance_ns;
        *self->sample = *sample;
    }
}

bool bc_sample_nearest(BcReport *report, uint32_t thread, int64_t time_ns, int64_t reach_ns,
                       BcSampleRow *sample)
{
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    bc_selection_add_thread(selection, thread);
    bc_selection_set_range(selection, (BcSpan){time_ns - reach_ns, time_ns + reach_ns + 1});
    Nearest nearest = {time_ns, INT64_MAX, sample};
    bc_samples_visit(selection, keep_if_nearer, &nearest, NULL);
    return nearest.distance_ns != INT64_MAX;
}

/* Follows who has one CPU through the state changes. */
typedef struct {
    uint32_t cpu;
    BcSpan span;
    uint32_t holder;
    int64_t since_ns;
    BcRival *rivals; /* by thread */
} Watch;

static void hand_over(Watch *self, uint32_t thread, int64_t time_ns)
{
    const BcSpan held = bc_span_clip((BcSpan){self->since_ns, time_ns}, self->span);
    if (self->holder != BC_NO_INDEX && bc_span_length_ns(held)) {
        BcRival *rival = &self->rivals[self->holder];
        if (!rival->ns)
            *rival = (BcRival){self->holder, 0, held.start_ns};
        rival->ns += bc_span_length_ns(held);
    }
    self->holder = thread;
    self->since_ns = time_ns;
}

static void watch_window(Watch *self, BcReport *report, size_t window)
{
    const BcSpan span = bc_report_window(report, window).span;
    g_autoptr(GArray) openings = NULL;
    g_autoptr(GArray) changes = NULL;
    bc_report_read_states(report, window, &openings, &changes);
    for (size_t i = 0; i < openings->len; i++) {
        const BcOpeningRow *row = &g_array_index(openings, BcOpeningRow, i);
        if (row->state == BC_STATE_RUNNING && row->cpu == self->cpu)
            hand_over(self, row->thread, span.start_ns);
    }
    for (size_t i = 0; i < changes->len; i++) {
        const BcChangeRow *row = &g_array_index(changes, BcChangeRow, i);
        if (row->state == BC_STATE_RUNNING && row->cpu == self->cpu)
            hand_over(self, row->thread, row->time_ns);
        else if (row->thread == self->holder)
            hand_over(self, BC_NO_INDEX, row->time_ns);
    }
    hand_over(self, BC_NO_INDEX, span.end_ns);
}

static int longest_first(const void *a, const void *b)
{
    const BcRival *left = a;
    const BcRival *right = b;
    return (left->ns < right->ns) - (left->ns > right->ns);
}

static void find_rivals(BcCauses *self, BcReport *report, const BcStay *stay, BcProgress *progress)
{
    BcStay next;
    const bool ran = bc_timeline_thread_stay(report, stay->thread, stay->span.end_ns, &next) &&
                     next.state == BC_STATE_RUNNING;
    self->cpu = ran ? next.cpu : stay->cpu;
    if (self->cpu >= BC_MAX_CPUS)
        return;

    size_t n_threads, first, end;
    bc_report_threads(report, &n_threads);
    g_autofree BcRival *rivals = g_new0(BcRival, n_threads);
    Watch watch = {self->cpu, stay->span, BC_NO_INDEX, 0, rivals};
    bc_report_find_windows(report, stay->span, &first, &end);
    for (size_t i = first; i < end && bc_progress_step(progress, i - first, end - first); i++)
        watch_window(&watch, report, i);

    qsort(rivals, n_threads, sizeof *rivals, longest_first);
    self->unclaimed_ns = bc_span_length_ns(stay->span);
    for (size_t i = 0; i < n_threads && rivals[i].ns; i++) {
        self->unclaimed_ns -= rivals[i].ns;
        if (i < BC_MAX_RIVALS)
            self->rivals[self->n_rivals++] = rivals[i];
    }
}

static void find_chain(BcRelay *self, BcReport *report, BcWait wait, BcProgress *progress)
{
    BcStay source;
    int64_t time_ns;
    do
        self->chain[self->n_chain++] = wait;
    while (self->n_chain < BC_MAX_CHAIN && bc_wake_up_source(report, &wait, &source, &time_ns) &&
           bc_wake_up_behind(report, &source, &wait, progress));
}

static BcMeanwhile heaviest_of(BcReport *report, uint32_t thread, BcSpan span, BcProgress *progress)
{
    const BcWait question = {.span = span, .waker = {BC_WAKER_THREAD, thread}};
    g_autofree BcMeanwhile *found = bc_meanwhile_find(report, &question, 1, progress);
    return found ? *found : (BcMeanwhile){0};
}

BcCauses bc_causes_find(BcReport *report, const BcInspection *inspection, BcProgress *progress)
{
    BcCauses self = {.cpu = BC_CPU_NONE};
    const BcStay *stay = &inspection->stay;
    const BcWait *wait = &inspection->wait;
    if (!inspection->has_stay || inspection->has_sample)
        return self;

    if (bc_state_is_ready(stay->state)) {
        find_rivals(&self, report, stay, progress);
    } else if (!bc_state_is_blocked(stay->state)) {
        self.heaviest = heaviest_of(report, stay->thread, stay->span, progress);
    } else if (inspection->has_wait && bc_wait_has_recorded_waker(report, wait)) {
        self.heaviest = heaviest_of(report, wait->waker.thread, wait->span, progress);
        self.waker_times = bc_thread_times_within(report, wait->waker.thread, wait->span);
    }
    return self;
}

BcRelay bc_relay_find(BcReport *report, const BcInspection *inspection, BcProgress *progress)
{
    BcRelay self = {0};
    const BcStay *stay = &inspection->stay;
    if (inspection->has_wait)
        find_chain(&self, report, inspection->wait, progress);
    if (inspection->has_stay && !inspection->has_sample && stay->state != BC_STATE_UNKNOWN)
        self.n_woken = bc_wake_ups_ahead(report, stay, stay->span.start_ns, self.woken,
                                         BC_MAX_WOKEN, progress);
    return self;
}
