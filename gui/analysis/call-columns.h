/* The columns of a table that shows a BcCallModel, and a row as text. */
#pragma once

#include "gui/analysis/call-model.h"

/* They all have fixed widths, as fixed-height mode needs. */
void bc_call_columns_add(GtkTreeView *view);

/* Widens the functions' column, where needed, to keep names readable at this depth. */
void bc_call_columns_make_room(GtkTreeView *view, int depth);

/* The row's cells, with tabs between them. */
char *bc_call_row_text(BcCallModel *model, const GtkTreeIter *iter);
char *bc_call_row_tooltip(BcCallModel *model, const GtkTreeIter *iter);
