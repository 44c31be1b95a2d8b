/* A call tree as a GtkTreeModel. It copies nothing, so a tree of any size is shown at once.
 * It never changes: a new selection gets a new model. The tree's root is not a row. */
#pragma once

#include "common/analysis/call-tree.h"

#include <gtk/gtk.h>

typedef enum {
    BC_CALL_COLUMN_FUNCTION, /* string */
    BC_CALL_COLUMN_MODULE,   /* string */
    BC_CALL_COLUMN_TOTAL,    /* guint64 */
    BC_CALL_COLUMN_SELF,     /* guint64 */
    BC_N_CALL_COLUMNS,
} BcCallColumn;

#define BC_TYPE_CALL_MODEL (bc_call_model_get_type())
G_DECLARE_FINAL_TYPE(BcCallModel, bc_call_model, BC, CALL_MODEL, GObject)

/* Takes `tree`. */
BcCallModel *bc_call_model_new(BcReport *report, BcCallTree *tree);

/* Those of the whole selection. */
uint64_t bc_call_model_samples(BcCallModel *self);

const BcCallNode *bc_call_model_node(BcCallModel *self, const GtkTreeIter *iter);
const BcFunction *bc_call_model_function(BcCallModel *self, const GtkTreeIter *iter);

/* The rows worth expanding: the heaviest callee at each depth, for as long as it matters and spends
 * most of its time in its own callees. The path may be empty. */
GtkTreePath *bc_call_model_hot_path(BcCallModel *self);
