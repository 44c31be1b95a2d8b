/* Files dropped on a window, wherever in it they land. */
#pragma once

#include <gtk/gtk.h>

/* `uris` ends with NULL, and may be empty. */
typedef void (*BcDropFunc)(GtkWindow *window, char **uris);

/* This covers text entries and tabs, which would keep a drop to themselves, including any that are
 * added later. They still get drops of anything but files. */
void bc_drop_accept(GtkWindow *window, BcDropFunc func);
