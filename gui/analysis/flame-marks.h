/* Signs for the matches that a flame graph's boxes do not show. A tick stands for those in a call
 * that is too narrow to draw, and an arrow at the top or bottom edge for those scrolled past it. */
#pragma once

#include "common/analysis/call-matches.h"
#include "gui/analysis/flame-layout.h"

#include <gtk/gtk.h>

typedef struct {
    uint32_t path; /* a match, or if it is narrow, perhaps only a caller of one */
    uint32_t depth;
    int x;
    int width;
    bool is_narrow;
} BcFlameMark;

/* The rows that are in sight. */
typedef struct {
    int row_px;
    int scrolled_px;
    int height;
} BcFlameSight;

/* Returns BcFlameMark for every depth, for the boxes that bc_flame_lay_out() gives. `matches` must
 * be of the tree's profile. */
GArray *bc_flame_marks_find(BcCallTree *tree, const BcCallMatches *matches, BcFlameExtent view,
                            int width);

void bc_flame_marks_paint(const GArray *marks, BcFlameSight sight, GtkWidget *widget, cairo_t *cr);

/* The one whose sign is at or beside this point of the widget, or NULL. */
const BcFlameMark *bc_flame_mark_at(const GArray *marks, BcFlameSight sight, int x, int y);
