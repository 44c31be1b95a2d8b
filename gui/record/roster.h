/* A searchable list of a target's processes, or of its containers. */
#pragma once

#include "gui/record/json-fields.h"
#include "gui/record/plan.h"

#include <gtk/gtk.h>

/* It lasts as long as its widget. */
typedef struct BcRoster BcRoster;

/* `kind` is BC_PLAN_PROCESS or BC_PLAN_CONTAINER. `changed` is called with `data`. */
BcRoster *bc_roster_new(BcPlanKind kind, GCallback changed, void *data);

GtkWidget *bc_roster_widget(const BcRoster *self);
GtkWidget *bc_roster_search(const BcRoster *self);

/* `status` is NULL while the target is unchecked. What was chosen stays so if it is still there. */
void bc_roster_fill(BcRoster *self, JsonObject *status);

/* A pid or a container's id, or NULL. Use g_free(). */
char *bc_roster_choice(const BcRoster *self);
