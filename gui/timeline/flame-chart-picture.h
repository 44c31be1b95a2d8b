/* Paints one flame chart into an image. Lengths are logical pixels. */
#pragma once

#include "gui/timeline/flame-chart-frames.h"
#include "gui/timeline/scene.h"

#define BC_CHART_MARGIN 2

/* All that a picture depends on. It has no padding, so that it can be compared as bytes. */
typedef struct {
    BcSpan view;
    const BcMatches *matches;
    guint version;
    int width, scale, level_height, n_levels;
    int top, height; /* the part of the row that is in sight */
    uint32_t background;
} BcChartLook;

/* `image` has the size of `look`. Returns whether some stacks go deeper than it shows. */
bool bc_chart_picture_paint(cairo_surface_t *image, const BcStackChart *chart, const BcScene *scene,
                            const BcChartLook *look);

/* For the `function` of a BcChartFrame. */
BcFunction bc_chart_function(const BcScene *scene, uint32_t function);
