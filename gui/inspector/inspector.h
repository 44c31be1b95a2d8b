/* The panel beside the timeline that explains the view state's pick: for a wait, where it blocked,
 * who woke it and what that thread was doing meanwhile. Without a pick it lists the worst stalls.
 */
#pragma once

#include "gui/state/view-state.h"

#include <gtk/gtk.h>

#define BC_TYPE_INSPECTOR (bc_inspector_get_type())
G_DECLARE_FINAL_TYPE(BcInspector, bc_inspector, BC, INSPECTOR, GtkBox)

GtkWidget *bc_inspector_new(BcReport *report, BcViewState *state);

/* False while it is on screen and has more to show about the pick. */
bool bc_inspector_is_settled(BcInspector *self);

/* All that it says, with whole stacks, as plain text. Use g_free(). */
char *bc_inspector_text(BcInspector *self);
