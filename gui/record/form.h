/* The Record dialog's first page: where and what to record, and the same as a command line. It
 * runs nothing itself.
 *
 * Signals:
 *   "target-changed"   the machine, or whether as root; the old status is gone
 *   "check"            the user pressed the button beside the status */
#pragma once

#include "gui/record/json-fields.h"
#include "gui/record/plan.h"

#include <gtk/gtk.h>

#define BC_TYPE_FORM (bc_form_get_type())
G_DECLARE_FINAL_TYPE(BcForm, bc_form, BC, FORM, GtkBox)

/* It starts with the last choices. */
BcForm *bc_form_new(void);

/* Fills an empty plan. */
void bc_form_read(BcForm *self, BcPlan *plan);

/* Gives the keyboard to the first field that needs it. */
void bc_form_focus(BcForm *self);

/* Explains the first of `problems` even if its field is merely empty, and gives it the keyboard. */
void bc_form_insist(BcForm *self, const BcPlanProblems *problems);

/* After a recording has taken the report's name. */
void bc_form_propose_report(BcForm *self);

/* The target's status: on its way, or else known, failed, or with two NULLs unknown. */
void bc_form_show_checking(BcForm *self);
void bc_form_show_status(BcForm *self, JsonObject *status, const char *failure);

/* Why a recording failed, or NULL. */
void bc_form_show_failure(BcForm *self, const char *message);
