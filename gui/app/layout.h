/* What the window remembers between runs: its size, dividers, analysis tab, theme, and the
 * rows' order and label width, in bpfcollect/viewer.ini under the user's config folder. What it
 * cannot read there takes its default, and a file that it cannot write is no error. */
#pragma once

#include "gui/app/page.h"

/* Restores `window`, which is not yet shown and has the action win.theme, and from then on notes
 * each change. It saves as the window is destroyed. */
void bc_layout_attach(GtkWindow *window);

/* The same for a page of that window, once it has loaded. */
void bc_layout_attach_page(GtkWindow *window, BcPage *page);
