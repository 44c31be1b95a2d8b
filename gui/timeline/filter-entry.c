#include "gui/timeline/filter-entry.h"

#include "gui/base/widgets.h"

#define MARGIN 3

static gboolean place(GtkOverlay *overlay, GtkWidget *entry, GdkRectangle *box, BcCanvas *canvas)
{
    const GdkRectangle plot = bc_canvas_scene(canvas)->plot;
    GtkRequisition least;
    gtk_widget_get_preferred_size(entry, &least, NULL);
    *box = (GdkRectangle){MARGIN, 1, MAX(plot.x - 3 * MARGIN, least.width),
                          MAX(plot.y - 4, least.height)};
    return TRUE;
}

static void follow_corner(BcCanvas *canvas, GtkWidget *entry)
{
    GdkRectangle box;
    place(NULL, entry, &box, canvas);
    if (box.width != gtk_widget_get_allocated_width(entry))
        gtk_widget_queue_resize(entry);
}

static void filter(GtkEntry *entry, BcCanvas *canvas)
{
    bc_row_list_filter(bc_canvas_scene(canvas)->rows, gtk_entry_get_text(entry));
    bc_canvas_set_cursor(canvas, -1);
    bc_canvas_follow_rows(canvas);
    gtk_adjustment_set_value(bc_canvas_scroll(canvas), 0);
}

static gboolean on_entry_key(GtkEntry *entry, GdkEventKey *event, GtkWidget *canvas)
{
    const guint key = event->keyval;
    if (key != GDK_KEY_Escape && key != GDK_KEY_Return && key != GDK_KEY_KP_Enter &&
        key != GDK_KEY_Down)
        return GDK_EVENT_PROPAGATE;
    if (gtk_entry_im_context_filter_keypress(entry, event))
        return GDK_EVENT_STOP;
    if (key == GDK_KEY_Escape)
        gtk_entry_set_text(entry, "");
    gtk_widget_grab_focus(canvas);
    return GDK_EVENT_STOP;
}

static gboolean on_canvas_key(GtkWidget *canvas, GdkEventKey *event, GtkWidget *entry)
{
    const bool is_slash = event->keyval == GDK_KEY_slash || event->keyval == GDK_KEY_KP_Divide;
    if (!is_slash || event->state & GDK_CONTROL_MASK)
        return GDK_EVENT_PROPAGATE;
    gtk_widget_grab_focus(entry);
    return GDK_EVENT_STOP;
}

GtkWidget *bc_filter_entry_wrap(BcCanvas *canvas)
{
    GtkWidget *entry = gtk_search_entry_new();
    g_object_set(entry, "placeholder-text", "Filter rows (/)", "width-chars", 1, "tooltip-text",
                 "Show only rows with this name, pid, command or container", NULL);
    bc_widget_add_class(entry, "row-filter");
    bc_widget_set_accessible_name(entry, "Filter rows");
    g_signal_connect_object(entry, "changed", G_CALLBACK(filter), canvas, 0);
    g_signal_connect_object(entry, "key-press-event", G_CALLBACK(on_entry_key), canvas, 0);
    g_signal_connect_object(canvas, "key-press-event", G_CALLBACK(on_canvas_key), entry, 0);
    g_signal_connect_object(canvas, "laid-out", G_CALLBACK(follow_corner), entry, 0);

    GtkWidget *overlay = gtk_overlay_new();
    gtk_container_add(GTK_CONTAINER(overlay), GTK_WIDGET(canvas));
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), entry);
    g_signal_connect_object(overlay, "get-child-position", G_CALLBACK(place), canvas, 0);
    return overlay;
}
