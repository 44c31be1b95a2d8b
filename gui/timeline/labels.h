/* Paints the rows' names, to the left of the plot. */
#pragma once

#include "gui/timeline/scene.h"

void bc_labels_paint(const BcScene *scene, cairo_t *cr);
