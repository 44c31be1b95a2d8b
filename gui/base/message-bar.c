#include "gui/base/message-bar.h"

#include "gui/base/widgets.h"

#define TALLEST 96

static GtkWidget *list_of(GtkWidget *bar)
{
    return g_object_get_data(G_OBJECT(bar), "bc-messages");
}

GtkWidget *bc_message_bar_new(GtkMessageType type, const char *accessible_name)
{
    const gboolean error = type == GTK_MESSAGE_ERROR;
    GtkWidget *bar = bc_box_new(GTK_ORIENTATION_HORIZONTAL, 10, "messages");
    bc_widget_add_class(bar, error ? "errors" : "notices");
    bc_widget_set_accessible_name(bar, accessible_name);
    atk_object_set_role(gtk_widget_get_accessible(bar), ATK_ROLE_ALERT);
    bc_box_add(bar, gtk_image_new_from_icon_name(error ? "dialog-error-symbolic"
                                                       : "dialog-warning-symbolic",
                                                 GTK_ICON_SIZE_MENU));

    GtkWidget *scroller = bc_box_fill(bar, gtk_scrolled_window_new(NULL, NULL));
    g_object_set(scroller, "hscrollbar-policy", GTK_POLICY_NEVER, "propagate-natural-height", TRUE,
                 "max-content-height", TALLEST, NULL);
    GtkWidget *list = bc_box_new(GTK_ORIENTATION_VERTICAL, 3, NULL);
    gtk_widget_set_valign(list, GTK_ALIGN_CENTER);
    gtk_container_add(GTK_CONTAINER(scroller), list);
    g_object_set_data(G_OBJECT(bar), "bc-messages", list);

    GtkWidget *close = bc_box_add(bar, bc_icon_button_new("window-close-symbolic", "Dismiss"));
    gtk_widget_set_valign(close, GTK_ALIGN_CENTER);
    g_signal_connect_swapped(close, "clicked", G_CALLBACK(bc_message_bar_clear), bar);

    gtk_widget_show_all(bar);
    gtk_widget_hide(bar);
    gtk_widget_set_no_show_all(bar, TRUE);
    return bar;
}

void bc_message_bar_add(GtkWidget *bar, const char *text, const char *advice)
{
    g_autofree char *line = g_strconcat(text, *advice ? " — " : "", advice, NULL);

    /* Messages are written to follow a program's name. A first word may also be a file's. */
    if (line[strspn(line, "abcdefghijklmnopqrstuvwxyz")] == ' ')
        line[0] = g_ascii_toupper(line[0]);

    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    PangoAttribute *bold = pango_attr_weight_new(PANGO_WEIGHT_SEMIBOLD);
    bold->end_index = (guint)strlen(text);
    pango_attr_list_insert(attributes, bold);

    GtkWidget *label = bc_box_add(list_of(bar), bc_paragraph_new(line, NULL));
    g_object_set(label, "xalign", 0.0, "justify", GTK_JUSTIFY_LEFT, "max-width-chars", -1,
                 "selectable", TRUE, "can-focus", FALSE, "attributes", attributes, NULL);
    gtk_widget_show(label);
    gtk_widget_show(bar);
}

void bc_message_bar_clear(GtkWidget *bar)
{
    bc_container_clear(list_of(bar));
    gtk_widget_hide(bar);
}
