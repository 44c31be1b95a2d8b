/* How a ledger's cells look in a GtkTreeView, whose model has one column: a BcLedgerRow, or NULL.
 */
#pragma once

#include "gui/analysis/ledger-view.h"

/* What the cells are drawn from. It must outlive the columns. */
typedef struct {
    BcLedger *ledger;
    BcViewState *state;
} BcLedgerSource;

void bc_ledger_columns_add(GtkTreeView *table, const BcLedgerForm *form, BcLedgerSource *source);

/* Its place in the form. */
size_t bc_ledger_column_index(GtkTreeViewColumn *column);

const BcLedgerRow *bc_ledger_row_at(GtkTreeModel *model, GtkTreeIter *iter);
