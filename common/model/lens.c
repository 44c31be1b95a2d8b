#include "common/model/lens.h"

#include "common/model/cache.h"
#include "common/model/events.h"
#include "common/model/report-private.h"

#include <math.h>

/* A range's totals so far, and the thread of the piece in which its CPU was busiest. */
typedef struct {
    BcTally tally;
    uint32_t thread;
    int64_t thread_ns;
} Sum;

void bc_lens_init(BcLens *self, BcReport *report, BcRow row, BcLensMode mode)
{
    static GByteArray no_entries;
    static GArray no_marks;
    static const BcHistory empty = {&no_entries, &no_marks};

    *self = (BcLens){report, row, mode};
    const GArray *histories = row.is_cpu ? report->cpu_histories : report->thread_histories;
    bc_history_start(row.index < histories->len ? &g_array_index(histories, BcHistory, row.index)
                                                : &empty,
                     &self->cursor);
}

void bc_lens_clear(BcLens *self)
{
    g_clear_pointer(&self->tracks, bc_tracks_unref);
}

const BcRowTrack *bc_lens_track_at(BcLens *self, int64_t time_ns)
{
    if (bc_span_contains(self->window_span, time_ns))
        return self->track;
    size_t window, end;
    bc_report_find_windows(self->report, (BcSpan){time_ns, time_ns + 1}, &window, &end);
    if (window == end)
        return NULL;

    bc_lens_clear(self);
    self->window_span = bc_report_window_at(self->report, window)->span;
    self->tracks = self->mode == BC_LENS_EXACT ? bc_cache_fetch(self->report->cache, window)
                                               : bc_cache_peek(self->report->cache, window);
    return self->track = self->tracks ? bc_tracks_find(self->tracks, self->row) : NULL;
}

/* Times round up, so that a short spike shows in every column that it may lie in. Counts are the
 * difference of two running totals, so that none is lost or doubled. */
static BcTally spread(const BcHistoryEntry *entry, BcSpan part)
{
    const double length_ns = (double)bc_span_length_ns(entry->span);
    const double from = (double)(part.start_ns - entry->span.start_ns) / length_ns;
    const double to = (double)(part.end_ns - entry->span.start_ns) / length_ns;
    const int64_t part_ns = bc_span_length_ns(part);

    BcTally tally = {0};
    int64_t excess_ns = -part_ns;
    size_t longest = 0;
    for (size_t i = 0; i < BC_N_STATES; i++) {
        const double share = (double)entry->tally.state_ns[i] / length_ns;
        tally.state_ns[i] = (int64_t)ceil(share * (double)part_ns);
        excess_ns += tally.state_ns[i];
        longest = tally.state_ns[i] > tally.state_ns[longest] ? i : longest;
    }
    tally.state_ns[longest] = MAX(tally.state_ns[longest] - excess_ns, 1);
    for (size_t i = BC_N_STATES; i < BC_TALLY_VALUES; i++) {
        const double count = (double)entry->tally.values[i];
        tally.values[i] = (int64_t)(count * to + 0.5) - (int64_t)(count * from + 0.5);
    }
    return tally;
}

/* The thread at the middle of `part`, or else one that ran near it. */
static uint32_t thread_within(const BcRowTrack *cpu, BcSpan part)
{
    const BcStep *steps = cpu->steps;
    const uint32_t middle = bc_row_track_step_at(cpu, part.start_ns + bc_span_length_ns(part) / 2);
    for (uint32_t i = middle; i < cpu->n_steps && steps[i].time_ns < part.end_ns; i++)
        if (steps[i].state == BC_STATE_RUNNING &&
            (i + 1 == cpu->n_steps || steps[i + 1].time_ns > steps[i].time_ns))
            return steps[i].other;
    for (uint32_t i = middle; i > 0 && steps[i].time_ns > part.start_ns; i--)
        if (steps[i - 1].state == BC_STATE_RUNNING && steps[i].time_ns > steps[i - 1].time_ns)
            return steps[i - 1].other;
    return BC_NO_INDEX;
}

static void add_piece(Sum *sum, const BcTally *piece, uint32_t thread)
{
    bc_tally_add(&sum->tally, piece);
    if (piece->state_ns[BC_STATE_RUNNING] > sum->thread_ns) {
        sum->thread_ns = piece->state_ns[BC_STATE_RUNNING];
        sum->thread = thread;
    }
}

/* `part` lies inside the cursor's entry. */
static void add_part(BcLens *self, BcSpan part, Sum *sum)
{
    const BcHistoryEntry *entry = &self->cursor.entry;
    const bool is_even = !entry->has_changes && !entry->tally.samples;
    const BcRowTrack *track = is_even ? NULL : bc_lens_track_at(self, part.start_ns);
    const BcTally piece = track ? bc_row_track_within(track, part) : spread(entry, part);
    add_piece(sum, &piece, track && self->row.is_cpu ? thread_within(track, part) : entry->thread);
}

/* `time_ns` lies between the cursor's entry and the one before. */
static BcTally total_before(const BcHistoryCursor *cursor, int64_t time_ns)
{
    BcTally total = cursor->before.total;
    total.state_ns[cursor->before.state] += time_ns - cursor->before.time_ns;
    return total;
}

static void add_range(BcLens *self, BcSpan range, Sum *sum)
{
    BcHistoryCursor *cursor = &self->cursor;
    bc_history_seek(cursor, range.start_ns);
    if (cursor->entry.span.start_ns < range.start_ns) {
        const BcSpan part = bc_span_clip(range, cursor->entry.span);
        add_part(self, part, sum);
        if (part.end_ns == range.end_ns)
            return;
        range.start_ns = part.end_ns;
        bc_history_seek(cursor, range.start_ns);
    }

    const BcTally before = total_before(cursor, range.start_ns);
    bc_history_seek(cursor, range.end_ns);
    const int64_t middle_end_ns = MIN(range.end_ns, cursor->entry.span.start_ns);
    BcTally middle = total_before(cursor, middle_end_ns);
    bc_tally_subtract(&middle, &before);
    add_piece(sum, &middle, cursor->before.thread);
    if (middle_end_ns < range.end_ns)
        add_part(self, (BcSpan){middle_end_ns, range.end_ns}, sum);
}

BcTally bc_lens_measure(BcLens *self, BcSpan range, uint32_t *thread)
{
    Sum sum = {.thread = BC_NO_INDEX};
    const BcSpan inside = bc_span_clip(range, self->report->info.span);
    const int64_t inside_ns = inside.start_ns < inside.end_ns ? bc_span_length_ns(inside) : 0;
    if (inside_ns)
        add_range(self, inside, &sum);
    sum.tally.state_ns[BC_STATE_ABSENT] += bc_span_length_ns(range) - inside_ns;
    if (thread)
        *thread = sum.thread;
    return sum.tally;
}
