/* A table that shows a BcCallModel: its keys, its tooltips, and which rows start open. */
#pragma once

#include "gui/analysis/call-model.h"

GtkTreeView *bc_call_table_new(const char *accessible_name);

/* Shows `model` from the top, with its hot path expanded. */
void bc_call_table_show(GtkTreeView *view, BcCallModel *model);
