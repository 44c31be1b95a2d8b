/* A strip above the ruler that always shows the whole capture: how busy it was, its losses and
 * bookmarks, the selected range, and the time in view, which can be dragged. */
#pragma once

#include "gui/timeline/canvas.h"

#define BC_TYPE_OVERVIEW (bc_overview_get_type())
G_DECLARE_FINAL_TYPE(BcOverview, bc_overview, BC, OVERVIEW, GtkDrawingArea)

/* It must be as wide as `canvas`, whose plot it lines up with. */
GtkWidget *bc_overview_new(BcCanvas *canvas);
