/* Paints the visible rows' data, and keeps the picture, because this is the costly part of a frame.
 * The selection and the pointer are not in it. */
#pragma once

#include "gui/timeline/mark-store.h"
#include "gui/timeline/scene.h"

typedef struct {
    BcMarkStore *marks;
    cairo_surface_t *image; /* in device pixels */
    bool is_painted;        /* set this to false when anything changes the picture */
} BcPlot;

void bc_plot_clear(BcPlot *self);

void bc_plot_paint(BcPlot *self, const BcScene *scene, cairo_t *cr);
