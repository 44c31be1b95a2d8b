/* Paints the visible rows' data, and keeps the picture, because this is the costly part of a frame.
 * The selection and the pointer are not in it. Scrolling paints only the rows that come into sight.
 */
#pragma once

#include "gui/timeline/scene.h"

/* Starts zeroed. */
typedef struct {
    cairo_surface_t *image; /* in device pixels; NULL when out of date */
    int scroll_y;
} BcPlot;

/* Call this when anything but the scrolling changes the picture, and to free it. */
void bc_plot_clear(BcPlot *self);

void bc_plot_paint(BcPlot *self, const BcScene *scene, cairo_t *cr);
