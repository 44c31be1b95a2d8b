/* The Diagnostics tab: what was recorded and how, what is missing, and what to do about it. */
#pragma once

#include "gui/analysis/live-view.h"

GtkWidget *bc_diagnostics_view_new(BcReport *report, BcViewState *state);
