/* Paints the rows' names, to the left of the plot. */
#pragma once

#include "gui/timeline/scene.h"

/* Where the row's arrow starts. */
int bc_label_indent(const BcTimelineRow *row);

void bc_labels_paint(const BcScene *scene, cairo_t *cr);
