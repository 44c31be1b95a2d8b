/* Starts GTK with the viewer's name, icon and style. There is no GtkApplication, so nothing needs
 * a session bus, and every run has a window of its own. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

/* Fails where there is no display. */
bool bc_desktop_join(GError **error);

/* "light" or "dark". Anything else follows the desktop. */
void bc_desktop_choose_theme(const char *theme);
