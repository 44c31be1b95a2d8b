/* The window that lists every key. */
#pragma once

#include <gtk/gtk.h>

void bc_shortcuts_show(GtkWindow *parent);
