/* A button that fills an entry from a file chooser. */
#pragma once

#include <gtk/gtk.h>

/* `action` is to select a folder, or to save a report. */
GtkWidget *bc_path_button_new(GtkEntry *entry, GtkFileChooserAction action);
