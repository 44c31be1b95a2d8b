/* A bar of plain-text messages that the user can dismiss. It is hidden while it has none. */
#pragma once

#include <gtk/gtk.h>

/* `type` is GTK_MESSAGE_WARNING or GTK_MESSAGE_ERROR. */
GtkWidget *bc_message_bar_new(GtkMessageType type, const char *accessible_name);

/* `advice` may be empty. Many messages scroll rather than take over the window. */
void bc_message_bar_add(GtkWidget *bar, const char *text, const char *advice);
void bc_message_bar_clear(GtkWidget *bar);
