/* A stretch of time in equal parts, each finer than a pixel, for pictures of events that need a
 * pass over the file. */
#pragma once

#include "common/base/span.h"

typedef struct {
    int64_t start_ns;
    int64_t grain_ns;
    size_t count;
} BcGrains;

static inline BcSpan bc_grains_span(BcGrains self)
{
    return (BcSpan){self.start_ns, self.start_ns + self.grain_ns * (int64_t)self.count};
}

/* The grains from `*first` up to, but not including, `*end` overlap `span`. */
static inline void bc_grains_find(BcGrains self, BcSpan span, size_t *first, size_t *end)
{
    span = bc_span_clip(span, bc_grains_span(self));
    *first = *end = 0;
    if (!bc_span_length_ns(span))
        return;
    *first = (span.start_ns - self.start_ns) / self.grain_ns;
    *end = (span.end_ns - 1 - self.start_ns) / self.grain_ns + 1;
}
