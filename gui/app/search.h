/* The header's search box. A worker finds the matches, and the page's view state hands them to
 * every view. Beside the text it says how many there are. */
#pragma once

#include "gui/app/page.h"

#define BC_TYPE_SEARCH (bc_search_get_type())
G_DECLARE_FINAL_TYPE(BcSearch, bc_search, BC, SEARCH, GtkBox)

GtkWidget *bc_search_new(void);

/* Call this when the current page changes or loads: the text is then sought there. `page` may be
 * NULL. */
void bc_search_follow_page(BcSearch *self, BcPage *page);

void bc_search_focus(BcSearch *self);
bool bc_search_is_settled(BcSearch *self);
