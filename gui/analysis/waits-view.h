/* The Waits tab: waits grouped by thread and stack, with stalls above idle threads. */
#pragma once

#include "gui/analysis/live-view.h"

GtkWidget *bc_waits_view_new(BcReport *report, BcViewState *state);
