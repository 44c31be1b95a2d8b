/* The upper part of a report's page: the canvas with its scrollbars, legend and zoom buttons. */
#pragma once

#include "gui/timeline/canvas.h"

/* Takes a new `canvas`, and gives it its keys and mouse. */
GtkWidget *bc_timeline_pane_new(BcCanvas *canvas);
