/* The reports opened lately, kept in the desktop's list of recent files. */
#pragma once

#include <gtk/gtk.h>

#define BC_REPORT_MIME_TYPE "application/x-bpfcollect-report"

void bc_recent_add(const char *path);

/* A list that keeps itself current and leaves out files that are gone. Choosing a row activates
 * the action win.open-uri. */
GtkWidget *bc_recent_list_new(guint max_rows);
