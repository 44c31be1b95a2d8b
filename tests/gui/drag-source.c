/* Stands in for a file manager: a small window from which the URIs in its arguments are dragged,
 * as a list and as text. It writes R once it is ready, and A once a window accepts the drag. */
#include <gtk/gtk.h>
#include <unistd.h>

#define POLL_MS 10

static void tell(const char *letter)
{
    if (write(STDOUT_FILENO, letter, 1) != 1)
        gtk_main_quit();
}

static gboolean on_map(void)
{
    tell("R");
    return GDK_EVENT_PROPAGATE;
}

static gboolean tell_once_accepted(void *context)
{
    if (!gdk_drag_context_get_selected_action(context))
        return G_SOURCE_CONTINUE;
    tell("A");
    return G_SOURCE_REMOVE;
}

static void on_begin(GtkWidget *window, GdkDragContext *context)
{
    g_timeout_add_full(G_PRIORITY_DEFAULT, POLL_MS, tell_once_accepted, g_object_ref(context),
                       g_object_unref);
}

static void on_get(GtkWidget *window, GdkDragContext *context, GtkSelectionData *data, guint info,
                   guint time, char **uris)
{
    if (!gtk_selection_data_set_uris(data, uris))
        gtk_selection_data_set_text(data, uris[0], -1);
}

int main(int argc, char **argv)
{
    gtk_init(NULL, NULL);
    GtkWidget *window = gtk_window_new(GTK_WINDOW_POPUP);
    gtk_window_set_default_size(GTK_WINDOW(window), 20, 20);
    gtk_window_move(GTK_WINDOW(window), 0, 0);
    gtk_drag_source_set(window, GDK_BUTTON1_MASK, NULL, 0, GDK_ACTION_COPY | GDK_ACTION_MOVE);
    gtk_drag_source_add_uri_targets(window);
    gtk_drag_source_add_text_targets(window);

    g_signal_connect(window, "map-event", G_CALLBACK(on_map), NULL);
    g_signal_connect(window, "drag-begin", G_CALLBACK(on_begin), NULL);
    g_signal_connect(window, "drag-data-get", G_CALLBACK(on_get), argv + 1);
    g_signal_connect(window, "drag-end", G_CALLBACK(gtk_main_quit), NULL);
    gtk_widget_show(window);
    gtk_main();
    return 0;
}
