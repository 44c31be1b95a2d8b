/* The upper part of a report's page: the canvas with its overview, scrollbars and toolbar. */
#pragma once

#include "gui/timeline/canvas.h"

/* Takes a new `canvas`, and gives it its keys and mouse. */
GtkWidget *bc_timeline_pane_new(BcCanvas *canvas);
BcCanvas *bc_timeline_pane_canvas(GtkWidget *pane);
