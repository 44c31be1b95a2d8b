/* Keeps each row's marks, and bounds the time that a frame spends on deciding new ones.
 *
 * A frame decides plain rows until its share of time is spent. The rest, and rows that sum many
 * others, go to a worker; meanwhile they keep the marks of an earlier view, which the plot
 * moves and stretches into place. Those end where that view did, so such a row also has a backdrop:
 * coarser marks for the time around them. */
#pragma once

#include "gui/timeline/marks.h"

typedef struct BcMarkStore BcMarkStore;

typedef struct {
    BcColumns columns; /* that they were decided for */
    GArray *marks;
    GArray *captions;
} BcRowMarks;

/* `widget` is not kept alive. `arrived` is called with it when the worker has newer marks. */
BcMarkStore *bc_mark_store_new(BcReport *report, void (*arrived)(void *widget), void *widget);
void bc_mark_store_free(BcMarkStore *self);

/* For when the report has more detail to give. */
void bc_mark_store_outdate(BcMarkStore *self);

/* A frame asks for its rows between these two. */
void bc_mark_store_begin(BcMarkStore *self, BcColumns columns, int scale);
void bc_mark_store_end(BcMarkStore *self);

typedef struct {
    BcRowMarks sharp, backdrop; /* either has NULL `marks` where there are none yet */
} BcRowPicture;

/* Valid until the next call. */
const BcRowPicture *bc_mark_store_get(BcMarkStore *self, const BcTimelineRow *row);

/* Whether all the marks of the last frame were for its own view. */
bool bc_mark_store_is_current(const BcMarkStore *self);
