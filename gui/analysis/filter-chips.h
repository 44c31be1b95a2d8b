/* The filters in force, as chips that remove them. A chip is never squeezed: the latest that fit
 * are shown, and a button then lists them all. */
#pragma once

#include "gui/state/view-state.h"

#include <gtk/gtk.h>

/* `report` and `state` must outlive it. */
GtkWidget *bc_filter_chips_new(const BcReport *report, BcViewState *state);
