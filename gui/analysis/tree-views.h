/* The top-down and bottom-up trees of whatever is selected. Each is a BcLiveView. */
#pragma once

#include "gui/analysis/live-view.h"

GtkWidget *bc_top_down_new(BcReport *report, BcViewState *state);
GtkWidget *bc_bottom_up_new(BcReport *report, BcViewState *state);
