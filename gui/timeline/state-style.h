/* How each thread state looks and what it is called. States differ in shape as well as colour. */
#pragma once

#include "common/format/rows.h"
#include "gui/base/palette.h"

typedef struct {
    BcState state;
    BcInk ink;
    const char *name;
    const char *meaning;
    double height; /* its share of the strip; 0 is a hairline */
    bool hatched;
} BcStateStyle;

/* Every state but absent, in the order in which they stack up in a column. */
#define BC_N_STATE_STYLES (BC_N_STATES - 1)
extern const BcStateStyle bc_state_styles[BC_N_STATE_STYLES];

/* NULL for absent. */
const BcStateStyle *bc_state_style(BcState state);

/* A column's part in one state. */
typedef struct {
    const BcStateStyle *style;
    int height_px;
} BcBand;

/* Divides a column of a strip `height_px` high among the states that have time in it, from the
 * bottom up, and returns how many those are. A band is as high as its state's shape times its share
 * of `column_ns`, but never too thin to see. `scale` is device pixels to a logical one. */
int bc_state_bands(const int64_t state_ns[BC_N_STATES], int64_t column_ns, int height_px, int scale,
                   BcBand bands[BC_N_STATE_STYLES]);

/* The height of a bar for a `share` above 0, which is never too thin to see. */
int bc_bar_height_px(double share, int full_px, int scale);
