/* The entry in the timeline's corner that filters its rows. The / key leads to it. */
#pragma once

#include "gui/timeline/canvas.h"

/* Returns a widget that holds `canvas`, with the entry over its corner. */
GtkWidget *bc_filter_entry_wrap(BcCanvas *canvas);
