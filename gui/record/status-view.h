/* What a target can record, what it lacks, and the fixes. */
#pragma once

#include "gui/record/json-fields.h"

#include <gtk/gtk.h>

GtkWidget *bc_status_view_new(void);

/* Each replaces what it shows. */
void bc_status_view_show_note(GtkWidget *view, const char *note, bool is_busy);
void bc_status_view_show_failure(GtkWidget *view, const char *message);
void bc_status_view_show(GtkWidget *view, JsonObject *status);
