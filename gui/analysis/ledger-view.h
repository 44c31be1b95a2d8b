/* Shows a BcLedger: it sorts by any heading, marks what the search finds, copies rows, and reveals
 * a row's pick on the timeline at one click. Rows may have one level of children. */
#pragma once

#include "gui/analysis/ledger.h"

#include <gtk/gtk.h>

#define BC_LEDGER_UNSORTED SIZE_MAX

/* The columns of every ledger that one view will show. */
typedef struct {
    const char *accessible_name;
    const BcLedgerColumn *columns;
    size_t n_columns;
    size_t sorted_by; /* at first, highest on top. With BC_LEDGER_UNSORTED the order is fixed. */
} BcLedgerForm;

#define BC_TYPE_LEDGER_VIEW (bc_ledger_view_get_type())
G_DECLARE_FINAL_TYPE(BcLedgerView, bc_ledger_view, BC, LEDGER_VIEW, GtkBox)

/* `form` must be static, and `report` and `state` must outlive the view. */
GtkWidget *bc_ledger_view_new(const BcLedgerForm *form, BcReport *report, BcViewState *state);

/* Takes `ledger`. */
void bc_ledger_view_show(BcLedgerView *self, BcLedger *ledger);

const BcLedger *bc_ledger_view_ledger(BcLedgerView *self);
BcReport *bc_ledger_view_report(BcLedgerView *self);

/* The whole ledger, for BcAnalysis.to_text. */
char *bc_ledger_view_to_text(GtkWidget *view);
