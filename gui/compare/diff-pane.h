/* A comparison on show: how it is read, its totals, its flame graph and its table. */
#pragma once

#include "common/analysis/comparison.h"

#include <gtk/gtk.h>

#define BC_TYPE_DIFF_PANE (bc_diff_pane_get_type())
G_DECLARE_FINAL_TYPE(BcDiffPane, bc_diff_pane, BC, DIFF_PANE, GtkBox)

BcDiffPane *bc_diff_pane_new(void);

/* Takes `comparison`. */
void bc_diff_pane_show(BcDiffPane *self, BcComparison *comparison);

void bc_diff_pane_focus_filter(BcDiffPane *self);
