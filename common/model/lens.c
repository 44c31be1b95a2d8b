#include "common/model/lens.h"

#include "common/model/cache.h"
#include "common/model/events.h"
#include "common/model/report-private.h"

void bc_lens_init(BcLens *self, BcReport *report, BcRow row)
{
    *self = (BcLens){report, row};
    bc_history_start(bc_report_history(report, row), &self->cursor);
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
    self->tracks = bc_cache_fetch(self->report->cache, window);
    return self->track = bc_tracks_find(self->tracks, self->row);
}

/* `part` lies inside the cursor's entry. */
static void add_part(BcLens *self, BcSpan part, BcTally *sum)
{
    const BcHistoryEntry *entry = &self->cursor.entry;
    const bool is_even = !entry->has_changes && !entry->tally.samples;
    const BcRowTrack *track = is_even ? NULL : bc_lens_track_at(self, part.start_ns);
    if (track) {
        const BcTally piece = bc_row_track_within(track, part);
        bc_tally_add(sum, &piece);
    } else {
        sum->state_ns[entry->has_changes ? BC_STATE_UNKNOWN : entry->opening_state] +=
            bc_span_length_ns(part);
    }
}

static void add_range(BcLens *self, BcSpan range, BcTally *sum)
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

    const BcTally before = bc_history_total_at(cursor, range.start_ns);
    bc_history_seek(cursor, range.end_ns);
    const int64_t middle_end_ns = MIN(range.end_ns, cursor->entry.span.start_ns);
    BcTally middle = bc_history_total_at(cursor, middle_end_ns);
    bc_tally_subtract(&middle, &before);
    bc_tally_add(sum, &middle);
    if (middle_end_ns < range.end_ns)
        add_part(self, (BcSpan){middle_end_ns, range.end_ns}, sum);
}

BcTally bc_lens_measure(BcLens *self, BcSpan range)
{
    BcTally sum = {0};
    const BcSpan inside = bc_span_clip(range, self->report->info.span);
    const int64_t inside_ns = inside.start_ns < inside.end_ns ? bc_span_length_ns(inside) : 0;
    if (inside_ns)
        add_range(self, inside, &sum);
    sum.state_ns[BC_STATE_ABSENT] += bc_span_length_ns(range) - inside_ns;
    return sum;
}
