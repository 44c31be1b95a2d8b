/* The lower part of a report's page: a line that says what is selected, over its analysis. */
#pragma once

#include "common/model/report.h"
#include "gui/state/view-state.h"

#include <gtk/gtk.h>

#define BC_TYPE_ANALYSIS_PANE (bc_analysis_pane_get_type())
G_DECLARE_FINAL_TYPE(BcAnalysisPane, bc_analysis_pane, BC, ANALYSIS_PANE, GtkBox)

/* `report` and `state` must outlive the pane. */
GtkWidget *bc_analysis_pane_new(BcReport *report, BcViewState *state);

/* Whether what it shows is the answer for the current selection. */
bool bc_analysis_pane_is_settled(BcAnalysisPane *self);
