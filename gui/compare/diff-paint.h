/* Paints a differential flame graph's boxes, and its legend. A change has a sign as well as a
 * colour, and one within the sampling noise has neither. */
#pragma once

#include "gui/compare/diff-layout.h"

#include <gtk/gtk.h>

/* `selected` is a call. The calls of the function `marked` stand out; it may be BC_NO_INDEX. */
void bc_diff_paint(GtkWidget *widget, cairo_t *cr, BcReading reading, const GArray *boxes,
                   uint32_t selected, uint32_t marked);

GtkWidget *bc_diff_legend_new(void);

/* ▲, ▼, ~ for noise, or nothing. */
const char *bc_difference_sign(BcDifference difference);
