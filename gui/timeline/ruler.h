/* Paints the ruler, and what it measures over the plot: the range, bookmarks and the pointer. */
#pragma once

#include "gui/timeline/scene.h"

/* Call it after the plot is painted. */
void bc_ruler_paint(const BcScene *scene, cairo_t *cr);
