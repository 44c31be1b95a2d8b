/* The top-down tree of whatever is selected. A worker computes it; a new selection cancels that. */
#pragma once

#include "common/model/report.h"
#include "gui/state/view-state.h"

#include <gtk/gtk.h>

#define BC_TYPE_TOP_DOWN (bc_top_down_get_type())
G_DECLARE_FINAL_TYPE(BcTopDown, bc_top_down, BC, TOP_DOWN, GtkStack)

/* It emits "changed" when it starts and when it finishes counting. */
GtkWidget *bc_top_down_new(BcReport *report, BcViewState *state);

/* Returns false while it is still counting. */
bool bc_top_down_samples(BcTopDown *self, uint64_t *samples);
