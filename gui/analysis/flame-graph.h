/* A top-down tree as boxes, the root at the top: what is in view, selected and under the pointer.
 * It emits "changed" when any of those does. flame-input.h gives it its keys and mouse. */
#pragma once

#include "gui/analysis/flame-marks.h"
#include "gui/state/view-state.h"

#include <gtk/gtk.h>

#define BC_TYPE_FLAME_GRAPH (bc_flame_graph_get_type())
G_DECLARE_FINAL_TYPE(BcFlameGraph, bc_flame_graph, BC, FLAME_GRAPH, GtkDrawingArea)

/* It marks the matches of `state`, which must outlive it. */
BcFlameGraph *bc_flame_graph_new(BcViewState *state);

/* Takes `tree`. The selection and the zoom stay on their calls, where it still has them. */
void bc_flame_graph_show(BcFlameGraph *self, BcCallTree *tree);

/* NULL until it has one. The functions after these two need one. */
BcCallTree *bc_flame_graph_tree(BcFlameGraph *self);
GtkAdjustment *bc_flame_graph_scrolling(BcFlameGraph *self); /* vertical, in pixels */

/* The BcFlameBox in view at every depth, and the one at a point of the widget, or NULL. */
const GArray *bc_flame_graph_boxes(BcFlameGraph *self);
const BcFlameBox *bc_flame_graph_box_at(BcFlameGraph *self, int x, int y);

/* Adds signs for the matches that no box shows. `matches` must be of the tree's profile, and be
 * replaced, or set to NULL, before either goes. */
void bc_flame_graph_mark(BcFlameGraph *self, const BcCallMatches *matches);

/* The profile's path to the match that a sign at this point stands for, or BC_NO_INDEX. */
uint32_t bc_flame_graph_match_at(BcFlameGraph *self, int x, int y);

/* Where a node is in the widget. */
GdkRectangle bc_flame_graph_area_of(BcFlameGraph *self, uint32_t node);

/* Selecting scrolls and pans to the node. The root stands for none. */
uint32_t bc_flame_graph_selected(BcFlameGraph *self);
void bc_flame_graph_select(BcFlameGraph *self, uint32_t node);

/* Selects the call at one of the profile's paths, and zooms and scrolls until it can be read. */
void bc_flame_graph_reveal(BcFlameGraph *self, uint32_t path);

/* BC_NO_INDEX stands for none. */
uint32_t bc_flame_graph_hovered(BcFlameGraph *self);
void bc_flame_graph_hover(BcFlameGraph *self, uint32_t node);

bool bc_flame_graph_is_zoomed(BcFlameGraph *self);
void bc_flame_graph_fit(BcFlameGraph *self, uint32_t node);

/* A `factor` above 1 zooms in. Column `x` stays where it is. */
void bc_flame_graph_zoom(BcFlameGraph *self, double factor, int x);

/* By a share of the width; to the right for a positive one. */
void bc_flame_graph_pan(BcFlameGraph *self, double widths);
