/* The pick on the timeline: its outline and wake-up arrows, and the clicks and keys that move it.
 */
#pragma once

#include "gui/timeline/canvas.h"

typedef struct BcPicker BcPicker;

/* `canvas` must outlive it. */
BcPicker *bc_picker_new(BcCanvas *canvas);
void bc_picker_free(BcPicker *self);

/* Call it after the plot is painted. */
void bc_picker_paint(BcPicker *self, cairo_t *cr);
bool bc_picker_is_settled(const BcPicker *self);

/* Picks what is at a point of the plot, or nothing. Returns false where the row has no stays. */
bool bc_pick_click(BcCanvas *canvas, int x, int y);

/* I picks the stay in the middle of the keyboard's row. The other keys are those of
 * bc_pick_step_by_key(). Returns false where it does nothing. */
bool bc_pick_press(BcCanvas *canvas, guint keyval);
