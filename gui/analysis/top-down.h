/* The top-down tree of whatever is selected. */
#pragma once

#include "gui/analysis/live-view.h"

GtkWidget *bc_top_down_new(BcReport *report, BcViewState *state);
