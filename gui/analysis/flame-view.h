/* The flame graph of whatever is selected, with its scrollbar, legend and readout. A BcLiveView. */
#pragma once

#include "gui/analysis/live-view.h"

GtkWidget *bc_flame_view_new(BcReport *report, BcViewState *state);
