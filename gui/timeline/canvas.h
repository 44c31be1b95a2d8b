/* The timeline's one widget. It is as large as the viewport and paints only what is in sight.
 *
 * It paints at once from whatever the model has, then has a worker decode the time in view and
 * paints again. gui/timeline/input.h gives it its keys and mouse.
 *
 * It emits "laid-out" when its rows, its geometry or its usage strip have changed, and
 * "sorted" or "labels-resized" when it is given another order or label width. */
#pragma once

#include "gui/timeline/scene.h"
#include "gui/timeline/usage-strip.h"

#define BC_TYPE_CANVAS (bc_canvas_get_type())
G_DECLARE_FINAL_TYPE(BcCanvas, bc_canvas, BC, CANVAS, GtkDrawingArea)

GtkWidget *bc_canvas_new(BcReport *report, BcViewState *state);

const BcScene *bc_canvas_scene(BcCanvas *self);
BcViewState *bc_canvas_state(BcCanvas *self);
BcUsageStrip *bc_canvas_usage(BcCanvas *self);
struct BcFlameCharts *bc_canvas_flame_charts(BcCanvas *self);

/* Scrolls the rows, in logical pixels. */
GtkAdjustment *bc_canvas_scroll(BcCanvas *self);

/* Call this after changing the scene's rows. The cursor stays with its row, or else in its place.
 */
void bc_canvas_follow_rows(BcCanvas *self);

/* Within limits. */
void bc_canvas_set_label_width(BcCanvas *self, int width);

/* It scrolls to the top. */
void bc_canvas_arrange(BcCanvas *self, BcRowSort sort, bool is_flat);

void bc_canvas_toggle_row(BcCanvas *self, int position);

void bc_canvas_resize_chart(BcCanvas *self, uint32_t thread, int height);

/* Unfolds and unhides a thread's row and scrolls as little as shows it. Returns its position, or -1
 * for a thread that was not recorded. To show two, call it last for the one that matters more. */
int bc_canvas_reveal_thread(BcCanvas *self, uint32_t thread);

/* Marks the row that the keyboard is on and scrolls to it; -1 for none. */
void bc_canvas_set_cursor(BcCanvas *self, int position);

/* -1 where the pointer is outside the plot. */
void bc_canvas_set_pointer(BcCanvas *self, int x);

/* Shows a range that is still being dragged out, in place of the selected one; NULL ends that. */
void bc_canvas_preview_range(BcCanvas *self, const BcSpan *range);

/* Whether it has been painted with all the detail that it is going to get. */
bool bc_canvas_is_settled(BcCanvas *self);
