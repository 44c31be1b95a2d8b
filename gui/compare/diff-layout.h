/* Where a differential flame graph's boxes go. A call is as wide as its time in both reports
 * together, so that one which is new or gone still shows. */
#pragma once

#include "common/analysis/difference.h"

typedef struct {
    uint32_t call;
    uint32_t depth;
    int x;
    int width;
} BcDiffBox;

/* Returns BcDiffBox by depth and then from the left. `zoomed` and its callers fill `width` pixels.
 * Calls that are too narrow to see have no box. */
GArray *bc_diff_lay_out(BcReading reading, uint32_t zoomed, int width);

/* Both give NULL where there is none. */
const BcDiffBox *bc_diff_box_at(const GArray *boxes, int x, uint32_t depth);
const BcDiffBox *bc_diff_box_of(const GArray *boxes, uint32_t call);
