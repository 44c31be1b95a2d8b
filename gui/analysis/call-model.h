/* A call tree as a GtkTreeModel. It copies nothing, so a tree of any size is shown at once.
 * Only its order changes: a new selection gets a new model. The tree's root is not a row. */
#pragma once

#include "common/analysis/call-tree.h"

#include <gtk/gtk.h>

typedef enum {
    BC_CALL_COLUMN_FUNCTION, /* string */
    BC_CALL_COLUMN_MODULE,   /* string */
    BC_CALL_COLUMN_TOTAL,    /* guint64, as are the rest */
    BC_CALL_COLUMN_SELF,
    BC_CALL_COLUMN_RUNNING,
    BC_CALL_COLUMN_WAITING,
    BC_N_CALL_COLUMNS,
} BcCallColumn;

#define BC_TYPE_CALL_MODEL (bc_call_model_get_type())
G_DECLARE_FINAL_TYPE(BcCallModel, bc_call_model, BC, CALL_MODEL, GObject)

/* Takes `tree`. */
BcCallModel *bc_call_model_new(BcCallTree *tree);
BcCallTree *bc_call_model_tree(BcCallModel *self);

/* Takes `tree`, which must be flat and have the same functions as the model's, in any order. For
 * a long table this costs GTK a fraction of what a new model does. */
void bc_call_model_reorder(BcCallModel *self, BcCallTree *tree);

/* A row's node in the tree, and the way back. */
uint32_t bc_call_model_node_of(const GtkTreeIter *iter);
GtkTreePath *bc_call_model_path_to(BcCallModel *self, uint32_t node);

/* The rows worth expanding: the heaviest callee at each depth, for as long as it matters and spends
 * most of its time in its own callees. The path may be empty. */
GtkTreePath *bc_call_model_hot_path(BcCallModel *self);
