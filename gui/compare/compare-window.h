/* A window that compares two open reports. Each side follows the range and the rows that are
 * selected in its own tab, and a worker does the comparing. */
#pragma once

#include "gui/state/view-state.h"

#include <gtk/gtk.h>

#define BC_TYPE_COMPARE_WINDOW (bc_compare_window_get_type())
G_DECLARE_FINAL_TYPE(BcCompareWindow, bc_compare_window, BC, COMPARE_WINDOW, GtkWindow)

typedef struct {
    char *name;
    BcReport *report;
    BcViewState *state;
} BcCompareSide;

/* It copies or keeps alive what the sides hold. */
BcCompareWindow *bc_compare_window_new(const BcCompareSide *before, const BcCompareSide *after);

/* Whether it shows the current selections. */
bool bc_compare_window_is_settled(BcCompareWindow *self);
