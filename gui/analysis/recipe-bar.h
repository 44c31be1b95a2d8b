/* The controls that show and change a view state's recipe. */
#pragma once

#include "gui/state/view-state.h"

#include <gtk/gtk.h>

/* A button for each filter, which removes it. `report` and `state` must outlive it. */
GtkWidget *bc_filter_chips_new(const BcReport *report, BcViewState *state);

/* CPU, waiting or both. `state` must outlive it. */
GtkWidget *bc_measure_switch_new(BcViewState *state);
