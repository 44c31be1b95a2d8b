/* One report's tab: progress while a worker opens it, then its notices, timeline and analysis.
 *
 * Signals:
 *   "loaded"
 *   "failed" (const char *message)   it has no report unless only the range was at fault */
#pragma once

#include "common/model/report.h"

#include <gtk/gtk.h>

#define BC_TYPE_PAGE (bc_page_get_type())
G_DECLARE_FINAL_TYPE(BcPage, bc_page, BC, PAGE, GtkBox)

typedef struct {
    BcSpan range;          /* to select; has no length for none */
    char **symbol_folders; /* or NULL */
} BcPageOpening;

/* `opening` may be NULL. Destroying the page cancels the loading. */
GtkWidget *bc_page_new(const char *path, const BcPageOpening *opening);

const char *bc_page_path(BcPage *self);

/* The file's base name, as UTF-8. */
const char *bc_page_name(BcPage *self);

/* NULL while it loads. */
BcReport *bc_page_report(BcPage *self);

/* Whether `path` is this page's file, and has not changed since it was opened. */
bool bc_page_shows(BcPage *self, const char *path);

void bc_page_focus_timeline(BcPage *self);

/* Whether it has loaded, and all that it shows is final. */
bool bc_page_is_settled(BcPage *self);
