/* The windows that were decoded most recently, up to a size. Any thread may use it.
 *
 * Decoding happens outside the lock, so a painter never waits for a worker. */
#pragma once

#include "common/model/tracks.h"

typedef struct BcCache BcCache;

/* `report` must outlive it. A limit of 0 takes the default. */
BcCache *bc_cache_new(BcReport *report, size_t limit_bytes);
void bc_cache_free(BcCache *self);

/* Both return a reference. The first gives NULL where the second would decode. */
BcTracks *bc_cache_peek(BcCache *self, size_t window);
BcTracks *bc_cache_fetch(BcCache *self, size_t window);

/* Whether the windows from `first` up to `end` fit together, and one of them that is wider than
 * `width_ns` is not there. */
bool bc_cache_could_add(BcCache *self, size_t first, size_t end, int64_t width_ns);
