/* What the window shows while no report is open: how to record one, and how to open it. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *bc_welcome_new(void);
