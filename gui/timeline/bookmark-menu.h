/* Making, naming, listing and going to bookmarks. */
#pragma once

#include "gui/timeline/canvas.h"

/* A button that lists them. It also gives the canvas their keys. */
GtkWidget *bc_bookmark_menu_new(BcCanvas *canvas);
