/* Writes the end of a report as a report of its own, whose times count from its own start.
 *
 * It starts with a window, so it is longer than asked by less than one. The threads that are alive
 * then open in the state that they had, and a wait that is open starts at 0 and keeps its stack and
 * its waker. Memory grows with the number of threads, and not with the events. */
#pragma once

#include "common/format/reader.h"

typedef struct {
    uint64_t samples;
    uint64_t switches;
    uint64_t lost;
    uint64_t bytes;
} BcExcerptTotals;

typedef struct {
    int64_t keep_ns;
    void (*on_chunk)(void *data); /* a sign of life; may be NULL */
    void *data;
} BcExcerptPlan;

/* `source` is a report that this release wrote, and `fd` stays the caller's. */
bool bc_excerpt_write(const BcReader *source, const BcExcerptPlan *plan, int fd,
                      BcExcerptTotals *totals, GError **error);
