/* The columns of a table that shows a BcCallModel. */
#pragma once

#include "gui/analysis/call-model.h"
#include "gui/state/view-state.h"

/* They all have fixed widths, as fixed-height mode needs. With a `brief_title` there are only the
 * total and the function, under that title. The matches of `state` are marked. */
void bc_call_columns_add(GtkTreeView *view, BcViewState *state, const char *brief_title);

BcCallColumn bc_call_column_content(GtkTreeViewColumn *column);

/* Readies them for a new tree with this measure. */
void bc_call_columns_suit(GtkTreeView *view, BcMeasure measure);

/* Widens the functions' column, where needed, to keep names readable at this depth. */
void bc_call_columns_make_room(GtkTreeView *view, int depth);
