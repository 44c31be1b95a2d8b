/* The Threads tab: each thread's times, samples, switches and scheduling latency. */
#pragma once

#include "gui/analysis/live-view.h"

GtkWidget *bc_threads_view_new(BcReport *report, BcViewState *state);
