#include "gui/app/drop.h"

#define URI_LIST "text/uri-list"
#define HANDLER_KEY "bc-drop-handler"
#define YIELDS_KEY "bc-drop-yields"

/* The bytes are read as they are: GTK's own reader refuses a name that is not UTF-8. */
static void on_data(GtkWindow *window, GdkDragContext *context, int x, int y,
                    GtkSelectionData *data, guint info, guint time, const BcDropFunc *func)
{
    const int length = gtk_selection_data_get_length(data);
    g_autofree char *list =
        length > 0 ? g_strndup((const char *)gtk_selection_data_get_data(data), length) : NULL;
    g_auto(GStrv) uris = g_uri_list_extract_uris(list ? list : "");
    (*func)(window, uris);
}

/* GTK offers a drag to a widget's parent where the widget's handlers all decline it. */
static gboolean decline_files(GtkWidget *widget, GdkDragContext *context, int x, int y, guint time,
                              const char *signal)
{
    if (g_list_find(gdk_drag_context_list_targets(context),
                    gdk_atom_intern_static_string(URI_LIST)))
        g_signal_stop_emission_by_name(widget, signal);
    return FALSE;
}

static gboolean on_any_map(GSignalInvocationHint *hint, guint n_values, const GValue *values,
                           void *data)
{
    GtkWidget *widget = g_value_get_object(&values[0]);
    GtkWidget *window = gtk_widget_get_toplevel(widget);
    if (widget != window && g_object_get_data(G_OBJECT(window), HANDLER_KEY) &&
        gtk_drag_dest_get_target_list(widget) && !g_object_get_data(G_OBJECT(widget), YIELDS_KEY)) {
        g_object_set_data(G_OBJECT(widget), YIELDS_KEY, widget);
        g_signal_connect(widget, "drag-motion", G_CALLBACK(decline_files), "drag-motion");
        g_signal_connect(widget, "drag-drop", G_CALLBACK(decline_files), "drag-drop");
    }
    return TRUE;
}

void bc_drop_accept(GtkWindow *window, BcDropFunc func)
{
    static gulong map_hook;
    if (!map_hook)
        map_hook = g_signal_add_emission_hook(g_signal_lookup("map", GTK_TYPE_WIDGET), 0,
                                              on_any_map, NULL, NULL);

    BcDropFunc *handler = g_new(BcDropFunc, 1);
    *handler = func;
    g_object_set_data_full(G_OBJECT(window), HANDLER_KEY, handler, g_free);

    /* Never a move, after which the source would delete its file. */
    static const GtkTargetEntry target = {.target = URI_LIST};
    gtk_drag_dest_set(GTK_WIDGET(window), GTK_DEST_DEFAULT_ALL, &target, 1, GDK_ACTION_COPY);
    g_signal_connect(window, "drag-data-received", G_CALLBACK(on_data), handler);
}
