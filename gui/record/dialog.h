/* The Record dialog. It runs `bpfcollect status` to fill its form and `bpfcollect profile` to
 * record, one at a time, and destroys itself unless it has something left to show.
 *
 * Closing it, or its parent, stops a recording and waits for the report first.
 *
 * It emits "recorded" (const char *path) for each report, whole or cut. */
#pragma once

#include <gtk/gtk.h>

#define BC_TYPE_RECORD_DIALOG (bc_record_dialog_get_type())
G_DECLARE_FINAL_TYPE(BcRecordDialog, bc_record_dialog, BC, RECORD_DIALOG, GtkWindow)

GtkWidget *bc_record_dialog_new(GtkWindow *parent);
