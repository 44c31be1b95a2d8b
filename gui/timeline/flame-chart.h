/* Paints the flame charts of the expanded threads that are in sight, and keeps their pictures.
 * Time runs across and calls go down. Frames that ran are solid, and those that waited hatched. */
#pragma once

#include "gui/timeline/canvas.h"

typedef struct BcFlameCharts BcFlameCharts;

/* `canvas` must outlive it. */
BcFlameCharts *bc_flame_charts_new(BcCanvas *canvas);
void bc_flame_charts_free(BcFlameCharts *self);

/* Call it after the plot and the labels are painted. */
void bc_flame_charts_paint(BcFlameCharts *self, cairo_t *cr);

/* They lie among the labels, but change with the view. */
void bc_flame_charts_redraw_notes(BcFlameCharts *self);

bool bc_flame_charts_are_settled(const BcFlameCharts *self);

/* The wait or sample that the chart shows at a point, or none. */
BcPick bc_flame_charts_pick_at(BcFlameCharts *self, int x, int y);

/* Plain text, or NULL where the point is on no frame. */
char *bc_flame_charts_explain(BcFlameCharts *self, int x, int y);
