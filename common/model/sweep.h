/* Adds one row's past to pixel columns, in one pass from left to right. It never reads the file. */
#pragma once

#include "common/model/groups.h"
#include "common/model/timeline.h"
#include "common/model/tracks.h"

/* Of a CPU's column, the thread of the longest piece so far. */
typedef struct {
    int64_t ns;
    uint32_t thread;
} BcLongest;

typedef struct {
    BcReport *report;
    BcSpan inside; /* the columns' span, clipped to the capture */
    int64_t *edges_ns;
    uint32_t count;
    BcThreadColumn *out;
    BcLongest *longest; /* NULL but for a CPU */
    uint32_t column;    /* the one that is being filled */
    size_t window;      /* the one that was last looked at */
} BcSweep;

/* Empties `out`, but for the time outside the capture, in which `n_threads` are absent. There must
 * be a column. */
void bc_sweep_init(BcSweep *self, BcReport *report, BcColumns columns, uint32_t n_threads,
                   BcThreadColumn *out);
void bc_sweep_clear(BcSweep *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcSweep, bc_sweep_clear)

void bc_sweep_add_row(BcSweep *self, BcRow row);

/* `group` is a place in the report's groups, and must have entries. */
void bc_sweep_add_group(BcSweep *self, uint32_t group);
