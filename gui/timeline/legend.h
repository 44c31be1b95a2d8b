/* A line that shows what the timeline's shapes and colours mean. */
#pragma once

#include "common/model/report.h"

#include <gtk/gtk.h>

/* The rare states are listed only where `report` has them. */
GtkWidget *bc_legend_new(BcReport *report);
