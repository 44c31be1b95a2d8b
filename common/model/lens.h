/* Measures one thread or CPU over ranges that move forward in time: from its history where whole
 * windows are inside a range, and from their events where an edge cuts one. */
#pragma once

#include "common/model/history.h"
#include "common/model/tracks.h"

typedef struct {
    BcReport *report;
    BcRow row;
    BcHistoryCursor cursor;

    BcSpan window_span; /* of the window that was last looked at */
    BcTracks *tracks;
    const BcRowTrack *track;
} BcLens;

/* A row that the report does not have is absent throughout. */
void bc_lens_init(BcLens *self, BcReport *report, BcRow row);
void bc_lens_clear(BcLens *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcLens, bc_lens_clear)

/* `range` must not start before the last one's end. */
BcTally bc_lens_measure(BcLens *self, BcSpan range);

/* The row's track in the window at any time inside the capture, or NULL. It lasts until the next
 * call. */
const BcRowTrack *bc_lens_track_at(BcLens *self, int64_t time_ns);
