/* The flame graph's keys, mouse and tooltips. */
#pragma once

#include "gui/analysis/flame-graph.h"

/* `graph` must be in the body of a call view, which has the menu and the keys that filter. */
void bc_flame_input_connect(BcFlameGraph *graph);
