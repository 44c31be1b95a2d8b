/* The Record dialog's second page: a recording's step, time, size, losses and output. */
#pragma once

#include "gui/record/plan.h"
#include "gui/record/run.h"

#include <gtk/gtk.h>

/* It lasts as long as its widget. */
typedef struct BcMonitor BcMonitor;

BcMonitor *bc_monitor_new(void);
GtkWidget *bc_monitor_widget(const BcMonitor *self);

/* Empties it for a new recording. */
void bc_monitor_begin(BcMonitor *self, const BcPlan *plan);

/* Only new output is added, so the user may scroll and select meanwhile. */
void bc_monitor_update(BcMonitor *self, const BcRunState *state);

/* `message` says why the page is still on show. */
void bc_monitor_end(BcMonitor *self, GtkMessageType type, const char *message);
