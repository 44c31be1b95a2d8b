/* A table that shows a call tree, in the body of a call view: its keys, tooltips and open rows. */
#pragma once

#include "gui/analysis/call-model.h"
#include "gui/state/view-state.h"

/* A brief one has only the total and the function. `state` must outlive it. */
GtkTreeView *bc_call_table_new(const char *accessible_name, bool is_brief, BcViewState *state);
GtkWidget *bc_call_table_scroller_new(GtkTreeView *view);

/* Takes `tree`, and shows it from the top. */
void bc_call_table_show(GtkTreeView *view, BcCallTree *tree);
void bc_call_table_open_hot_path(GtkTreeView *view);

/* NULL until it has one. */
BcCallTree *bc_call_table_tree(GtkTreeView *view);

/* The selected node. The root stands for none. */
uint32_t bc_call_table_cursor(GtkTreeView *view);
void bc_call_table_choose(GtkTreeView *view, uint32_t node);

/* The rows that are not collapsed away, for a spreadsheet. */
char *bc_call_table_to_text(GtkTreeView *view, bool with_depth);
