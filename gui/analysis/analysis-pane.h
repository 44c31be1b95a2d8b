/* The lower part of a report's page: a strip that says what is selected and filtered, over a tab
 * for each analysis. It emits "tab-changed". */
#pragma once

#include "gui/analysis/live-view.h"

#define BC_TYPE_ANALYSIS_PANE (bc_analysis_pane_get_type())
G_DECLARE_FINAL_TYPE(BcAnalysisPane, bc_analysis_pane, BC, ANALYSIS_PANE, GtkBox)

/* `report` and `state` must outlive the pane. */
GtkWidget *bc_analysis_pane_new(BcReport *report, BcViewState *state);

/* Whether what it shows is the answer for the current selection. */
bool bc_analysis_pane_is_settled(BcAnalysisPane *self);

/* Tabs go by their titles, such as "Top-down". NULL past the last. */
const char *bc_analysis_pane_tab_title(size_t place);

/* False where there is no such tab. The keyboard stays where it was, if outside the pane. */
bool bc_analysis_pane_show_tab(BcAnalysisPane *self, const char *title);

/* The tab on show. */
const char *bc_analysis_pane_tab(BcAnalysisPane *self);
BcLiveView *bc_analysis_pane_view(BcAnalysisPane *self);

/* Gives that tab's content the keyboard. */
void bc_analysis_pane_focus(BcAnalysisPane *self);
