/* A differential flame graph, the root at the top, with its keys and mouse. It is as high as its
 * calls are deep, so it belongs in a scrolled window.
 *
 * It emits "changed" when its zoom, its selection or the call under the pointer does. */
#pragma once

#include "gui/compare/diff-layout.h"

#include <gtk/gtk.h>

#define BC_TYPE_DIFF_GRAPH (bc_diff_graph_get_type())
G_DECLARE_FINAL_TYPE(BcDiffGraph, bc_diff_graph, BC, DIFF_GRAPH, GtkDrawingArea)

BcDiffGraph *bc_diff_graph_new(void);

/* The reading's comparison must last until it is given another. */
void bc_diff_graph_show(BcDiffGraph *self, BcReading reading);

/* Makes a function's calls stand out, and scrolls to the widest. BC_NO_INDEX marks none. */
void bc_diff_graph_mark(BcDiffGraph *self, uint32_t function);

bool bc_diff_graph_is_zoomed(BcDiffGraph *self);
void bc_diff_graph_unzoom(BcDiffGraph *self);

/* The call under the pointer, or else the selected one, in a line. NULL for none. Use g_free(). */
char *bc_diff_graph_describe(BcDiffGraph *self);

/* Its BcDiffBox, and where one of them is. */
const GArray *bc_diff_graph_boxes(BcDiffGraph *self);
GdkRectangle bc_diff_graph_area_of(BcDiffGraph *self, const BcDiffBox *box);
