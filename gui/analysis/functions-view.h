/* A sortable table of functions, beside the selected one's callers and callees. A BcLiveView. */
#pragma once

#include "gui/analysis/live-view.h"

GtkWidget *bc_functions_view_new(BcReport *report, BcViewState *state);
