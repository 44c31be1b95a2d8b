/* Where a flame graph's boxes go. The cost follows the boxes that are wide enough to see. */
#pragma once

#include "common/analysis/call-tree.h"

/* A stretch of the root's weight. Children lie side by side from their parent's start. */
typedef struct {
    double start;
    double length;
} BcFlameExtent;

typedef struct {
    uint32_t node;
    uint32_t n_nodes; /* more than one for a run of siblings that are each too narrow to show */
    uint32_t depth;
    double start;
    int x;
    int width;
} BcFlameBox;

/* Returns BcFlameBox by depth and then from the left, with `view` spread over `width` pixels. */
GArray *bc_flame_lay_out(BcCallTree *tree, BcFlameExtent view, int width);

/* The place of the first box that is at least this deep. */
uint32_t bc_flame_first_at_depth(const GArray *boxes, uint32_t depth);

/* NULL where there is none. */
const BcFlameBox *bc_flame_box_at(const GArray *boxes, int x, uint32_t depth);

/* Any node's extent, and its depth. */
BcFlameExtent bc_flame_extent_of(const BcCallTree *tree, uint32_t node, uint32_t *depth);

/* The column of a point in the root's weight, kept within `width`. */
int bc_flame_x_of(BcFlameExtent view, int width, double weight);

/* Whether a call of this weight shares a box with its narrow siblings. */
bool bc_flame_is_narrow(BcFlameExtent view, int width, double length);
