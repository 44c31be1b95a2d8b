/* Marks the samples and waits whose stacks match the search, on every row in sight: samples as
 * ticks from a row's top, and waits as a bar along its bottom. */
#pragma once

#include "gui/timeline/canvas.h"

typedef struct BcMatchMarks BcMatchMarks;

/* `canvas` must outlive it. */
BcMatchMarks *bc_match_marks_new(BcCanvas *canvas);
void bc_match_marks_free(BcMatchMarks *self);

/* Call it after the plot is painted. */
void bc_match_marks_paint(BcMatchMarks *self, cairo_t *cr);
bool bc_match_marks_are_settled(const BcMatchMarks *self);
