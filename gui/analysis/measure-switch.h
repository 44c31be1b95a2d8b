/* The buttons that choose how stacks are weighed. */
#pragma once

#include "gui/state/view-state.h"

#include <gtk/gtk.h>

/* `state` must outlive it. */
GtkWidget *bc_measure_switch_new(BcViewState *state);
