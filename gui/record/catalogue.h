/* A searchable list of a target's processes, or of its containers. */
#pragma once

#include "gui/record/json-fields.h"
#include "gui/record/plan.h"

#include <gtk/gtk.h>

/* It lasts as long as its widget. */
typedef struct BcCatalogue BcCatalogue;

/* `kind` is BC_PLAN_PROCESS or BC_PLAN_CONTAINER. `changed` is called with `data`. */
BcCatalogue *bc_catalogue_new(BcPlanKind kind, GCallback changed, void *data);

GtkWidget *bc_catalogue_widget(const BcCatalogue *self);
GtkWidget *bc_catalogue_search(const BcCatalogue *self);

/* `status` is NULL while the target is unchecked. What was chosen stays so if it is still there. */
void bc_catalogue_fill(BcCatalogue *self, JsonObject *status);

/* A pid or a container's id, or NULL. Use g_free(). */
char *bc_catalogue_choice(const BcCatalogue *self);
