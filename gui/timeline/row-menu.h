/* The menu of what can be done to rows, and how they are sorted. */
#pragma once

#include "gui/timeline/canvas.h"

/* A button that opens the menu. It also opens on the canvas, by right click or the menu key. */
GtkWidget *bc_row_menu_new(BcCanvas *canvas);

/* Appears while rows are hidden, to say how many and to show them again. */
GtkWidget *bc_unhide_button_new(BcCanvas *canvas);
