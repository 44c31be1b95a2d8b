#include "common/model/timeline.h"

#include "common/model/cache.h"
#include "common/model/events.h"
#include "common/model/lens.h"
#include "common/model/report-private.h"

#include <string.h>

static BcSpan column_span(BcColumns columns, uint32_t column)
{
    return (BcSpan){bc_columns_edge_ns(columns, column), bc_columns_edge_ns(columns, column + 1)};
}

static void sum_threads(BcReport *report, const uint32_t *threads, size_t n_threads,
                        BcColumns columns, BcThreadColumn *out)
{
    if (!columns.count)
        return;
    memset(out, 0, columns.count * sizeof *out);
    g_autofree BcSpan *spans = g_new(BcSpan, columns.count);
    for (uint32_t i = 0; i < columns.count; i++)
        spans[i] = column_span(columns, i);

    for (size_t thread = 0; thread < n_threads; thread++) {
        g_auto(BcLens) lens;
        bc_lens_init(&lens, report, (BcRow){threads[thread]}, BC_LENS_CACHED);
        for (uint32_t i = 0; i < columns.count; i++) {
            const BcTally tally = bc_lens_measure(&lens, spans[i], NULL);
            for (size_t state = 0; state < BC_N_STATES; state++)
                out[i].state_ns[state] = bc_sum_ns(out[i].state_ns[state], tally.state_ns[state]);
            out[i].samples += tally.samples;
        }
    }
}

void bc_timeline_thread(BcReport *report, uint32_t thread, BcColumns columns, BcThreadColumn *out)
{
    sum_threads(report, &thread, 1, columns, out);
}

void bc_timeline_process(BcReport *report, uint32_t process, BcColumns columns, BcThreadColumn *out)
{
    const BcProcess *found = &g_array_index(report->processes, BcProcess, process);
    sum_threads(report, found->threads, found->n_threads, columns, out);
}

void bc_timeline_container(BcReport *report, uint32_t container, BcColumns columns,
                           BcThreadColumn *out)
{
    const BcContainerGroup *found = &g_array_index(report->containers, BcContainerGroup, container);
    sum_threads(report, found->threads, found->n_threads, columns, out);
}

void bc_timeline_cpu(BcReport *report, uint32_t cpu, BcColumns columns, BcCpuColumn *out)
{
    g_auto(BcLens) lens;
    bc_lens_init(&lens, report, (BcRow){cpu, true}, BC_LENS_CACHED);
    for (uint32_t i = 0; i < columns.count; i++) {
        uint32_t thread;
        const BcTally tally = bc_lens_measure(&lens, column_span(columns, i), &thread);
        out[i] = (BcCpuColumn){tally.state_ns[BC_STATE_RUNNING], thread, tally.samples};
    }
}

bool bc_timeline_wants_load(BcReport *report, BcColumns columns)
{
    size_t first, end;
    bc_report_find_windows(report, columns.span, &first, &end);
    return columns.count && bc_cache_could_add(report->cache, first, end,
                                               bc_span_length_ns(columns.span) / columns.count);
}

void bc_timeline_load(BcReport *report, BcColumns columns, BcProgress *progress)
{
    if (!bc_timeline_wants_load(report, columns))
        return;
    size_t first, end;
    bc_report_find_windows(report, columns.span, &first, &end);
    for (size_t i = first; i < end && bc_progress_step(progress, i - first, end - first); i++)
        bc_tracks_unref(bc_cache_fetch(report->cache, i));
}

/* Fills in the start and CPU of a stay that began before the cursor's entry. */
static void find_start(BcLens *lens, BcStay *stay)
{
    const int64_t eventful_ns = lens->cursor.before.eventful_ns;
    const BcRowTrack *track = bc_lens_track_at(lens, eventful_ns);
    stay->span.start_ns = MAX(eventful_ns, lens->report->info.span.start_ns);
    /* After a loss, the eventful entry may be empty and the window at its time a later one's. */
    if (track && lens->window_span.end_ns <= lens->cursor.before.time_ns) {
        const BcStep *last = &track->steps[track->n_steps - 1];
        stay->span.start_ns = last->time_ns;
        stay->cpu = last->other;
    }
}

/* The end of a stay that lasts at least until the cursor's entry opens. */
static int64_t find_end(BcLens *lens)
{
    BcHistoryCursor *cursor = &lens->cursor;
    while (!bc_history_is_at_end(cursor) && !bc_history_is_eventful(cursor))
        bc_history_step(cursor);
    if (bc_history_is_at_end(cursor))
        return lens->report->info.span.end_ns;

    const int64_t start_ns = cursor->entry.span.start_ns;
    if (cursor->entry.opening_state != cursor->before.state)
        return start_ns;
    const BcRowTrack *track = bc_lens_track_at(lens, start_ns);
    return track && track->n_steps > 1 ? track->steps[1].time_ns : start_ns;
}

/* For a time inside an eventful entry. */
static void find_stay_in_entry(BcLens *lens, int64_t time_ns, BcStay *stay)
{
    const BcHistoryEntry *entry = &lens->cursor.entry;
    const BcRowTrack *track = bc_lens_track_at(lens, time_ns);
    const uint32_t index = track ? bc_row_track_step_at(track, time_ns) : 0;
    const BcStep step =
        track ? track->steps[index] : (BcStep){entry->span.start_ns, BC_CPU_NONE, BC_STATE_UNKNOWN};
    const bool ends_here = track && index + 1 < track->n_steps;
    stay->state = step.state;
    stay->span = (BcSpan){step.time_ns, ends_here ? track->steps[index + 1].time_ns : 0};

    if (!index && entry->opening_state == lens->cursor.before.state)
        find_start(lens, stay);
    stay->cpu = step.other;
    if (!ends_here) {
        bc_history_step(&lens->cursor);
        stay->span.end_ns = find_end(lens);
    }
}

bool bc_timeline_thread_stay(BcReport *report, uint32_t thread, int64_t time_ns, BcStay *stay)
{
    if (!bc_span_contains(report->info.span, time_ns))
        return false;
    g_auto(BcLens) lens;
    bc_lens_init(&lens, report, (BcRow){thread}, BC_LENS_EXACT);
    bc_history_seek(&lens.cursor, time_ns);

    *stay = (BcStay){.thread = thread, .state = lens.cursor.before.state, .cpu = BC_CPU_NONE};
    if (lens.cursor.entry.span.start_ns <= time_ns && bc_history_is_eventful(&lens.cursor)) {
        find_stay_in_entry(&lens, time_ns, stay);
    } else if (stay->state != BC_STATE_ABSENT) {
        find_start(&lens, stay);
        stay->span.end_ns = find_end(&lens);
    }
    return stay->state != BC_STATE_ABSENT;
}

bool bc_timeline_cpu_stay(BcReport *report, uint32_t cpu, int64_t time_ns, BcStay *stay)
{
    if (!bc_span_contains(report->info.span, time_ns))
        return false;
    g_auto(BcLens) lens;
    bc_lens_init(&lens, report, (BcRow){cpu, true}, BC_LENS_EXACT);
    const BcRowTrack *track = bc_lens_track_at(&lens, time_ns);
    const BcStep *step = track ? &track->steps[bc_row_track_step_at(track, time_ns)] : NULL;
    return step && step->state == BC_STATE_RUNNING &&
           bc_timeline_thread_stay(report, step->other, time_ns, stay);
}
