/* The window's header bar. Its buttons activate the window's actions. */
#pragma once

#include "gui/app/page.h"

/* `search` becomes a child. */
GtkWidget *bc_header_new(GtkWidget *search);

/* Shows the report's name, host and duration. `page` may be NULL. */
void bc_header_describe(GtkWidget *header, BcPage *page);
