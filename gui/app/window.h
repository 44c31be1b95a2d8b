/* The viewer's window: a tab for each report, or the welcome page. Errors appear inside it.
 *
 * It emits "failed" (const char *message) for each error, after showing it. */
#pragma once

#include "gui/app/page.h"

#define BC_TYPE_WINDOW (bc_window_get_type())
G_DECLARE_FINAL_TYPE(BcWindow, bc_window, BC, WINDOW, GtkWindow)

/* Call bc_desktop_join() first. With `remember`, what it opens joins the recent files, and its
 * layout is restored and saved. */
BcWindow *bc_window_new(bool remember);

/* Starts loading each of `locations`, a list of paths or URIs that ends with NULL, and turns to the
 * first. A report that is open and unchanged keeps its tab. `opening` may be NULL. */
void bc_window_open(BcWindow *self, char *const *locations, const BcPageOpening *opening);

/* Opens both in the same way, and then a window that compares them. */
void bc_window_compare(BcWindow *self, const char *before, const char *after,
                       const BcPageOpening *opening);

/* The same for the report on show and another. The one that was recorded first is Before. */
void bc_window_compare_with(BcWindow *self, const char *location);

/* That window, or NULL. */
GtkWindow *bc_window_comparison(BcWindow *self);

/* An error's first line says what failed, and the rest what to do. */
void bc_window_show_error(BcWindow *self, const char *message);

/* Opens the Record dialog, or raises it. */
void bc_window_record(BcWindow *self);

void bc_window_focus_search(BcWindow *self);

/* NULL on the welcome page. */
BcPage *bc_window_current_page(BcWindow *self);

/* Turns to the next report's tab, or with -1 to the previous, round the ends. */
void bc_window_turn(BcWindow *self, int step);

/* Whether every report has loaded or failed, and what is shown is final. */
bool bc_window_is_settled(BcWindow *self);
