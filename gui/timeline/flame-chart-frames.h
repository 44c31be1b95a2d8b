/* Decides the rectangles of a flame chart, at a cost set by its pixels. It needs no display.
 * Positions are device pixels across the plot; level 0 is the outermost frame. */
#pragma once

#include "common/analysis/stack-chart.h"
#include "common/model/timeline.h"

typedef struct {
    int left, right;
    int level;
    uint32_t function; /* BC_NO_INDEX stands for a wait's missing stack */
    bool is_wait;      /* of a part */
} BcChartFrame;

typedef struct {
    GArray *frames; /* BcChartFrame: a call, for as long as it and its callers stay the same */
    GArray *parts;  /* BcChartFrame: where in those a sample or a wait bears them out */
    GArray *cut;    /* BcChartFrame, of which only the edges count: where stacks go deeper */
    int end_px;     /* where the last of them ends */
} BcChartFrames;

BcChartFrames bc_chart_frames_decide(const BcStackChart *chart, const BcReport *report,
                                     BcColumns columns, int n_levels);
void bc_chart_frames_clear(BcChartFrames *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcChartFrames, bc_chart_frames_clear)

/* What column `x` shows, or NULL. */
const BcChartPiece *bc_chart_piece_in_column(const BcStackChart *chart, BcColumns columns, int x);
