#include "common/model/timeline.h"

#include "common/model/cache.h"
#include "common/model/events.h"
#include "common/model/lens.h"
#include "common/model/report-private.h"
#include "common/model/sweep.h"

void bc_timeline_thread(BcReport *report, uint32_t thread, BcColumns columns, BcThreadColumn *out)
{
    if (!columns.count)
        return;
    g_auto(BcSweep) sweep;
    bc_sweep_init(&sweep, report, columns, 1, out);
    bc_sweep_add_row(&sweep, (BcRow){thread});
}

static void sum_group(BcReport *report, uint32_t place, BcColumns columns, BcThreadColumn *out)
{
    if (!columns.count)
        return;
    const BcGroup *group = &g_array_index(report->groups, BcGroup, place);
    g_auto(BcSweep) sweep;
    bc_sweep_init(&sweep, report, columns, group->n_threads, out);
    if (group->entries)
        bc_sweep_add_group(&sweep, place);
    for (size_t i = 0; !group->entries && i < group->n_threads; i++)
        bc_sweep_add_row(&sweep, (BcRow){group->threads[i]});
}

void bc_timeline_process(BcReport *report, uint32_t process, BcColumns columns, BcThreadColumn *out)
{
    sum_group(report, process, columns, out);
}

void bc_timeline_container(BcReport *report, uint32_t container, BcColumns columns,
                           BcThreadColumn *out)
{
    sum_group(report, report->processes->len + container, columns, out);
}

void bc_timeline_cpu(BcReport *report, uint32_t cpu, BcColumns columns, BcCpuColumn *out)
{
    if (!columns.count)
        return;
    g_autofree BcThreadColumn *sums = g_new(BcThreadColumn, columns.count);
    g_auto(BcSweep) sweep;
    bc_sweep_init(&sweep, report, columns, 0, sums);
    sweep.longest = g_new0(BcLongest, columns.count);
    bc_sweep_add_row(&sweep, (BcRow){cpu, true});
    for (uint32_t i = 0; i < columns.count; i++)
        out[i] = (BcCpuColumn){sums[i].state_ns[BC_STATE_RUNNING],
                               sweep.longest[i].ns ? sweep.longest[i].thread : BC_NO_INDEX,
                               sums[i].samples};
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
    bc_lens_init(&lens, report, (BcRow){thread});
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
    bc_lens_init(&lens, report, (BcRow){cpu, true});
    const BcRowTrack *track = bc_lens_track_at(&lens, time_ns);
    const BcStep *step = track ? &track->steps[bc_row_track_step_at(track, time_ns)] : NULL;
    return step && step->state == BC_STATE_RUNNING &&
           bc_timeline_thread_stay(report, step->other, time_ns, stay);
}
