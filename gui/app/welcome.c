#include "gui/app/welcome.h"

#include "gui/app/recent.h"
#include "gui/base/widgets.h"

#define RECENT_ROWS 6

static GtkWidget *add_section(GtkWidget *parent, const char *title)
{
    GtkWidget *section = bc_box_fill(parent, bc_box_new(GTK_ORIENTATION_VERTICAL, 6, NULL));
    gtk_widget_set_size_request(section, 380, -1);
    bc_box_add(section, bc_line_new(title, "heading"));
    return section;
}

static void add_recipes(GtkWidget *section)
{
    static const char *const recipes[][2] = {
        {"A command, with all its threads and children", "sudo bpfcollect profile -- ./my-program"},
        {"A running process, until Ctrl+C", "sudo bpfcollect profile --pid 1234"},
        {"The whole machine, for ten seconds", "sudo bpfcollect profile --system-wide -d 10"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
        gtk_widget_set_margin_top(bc_box_add(section, bc_line_new(recipes[i][0], "dim-label")), 4);
        g_object_set(bc_box_add(section, bc_line_new(recipes[i][1], "command")), "selectable", TRUE,
                     "can-focus", FALSE, NULL);
    }
}

static GtkWidget *buttons_new(void)
{
    GtkWidget *row = bc_box_new(GTK_ORIENTATION_HORIZONTAL, 10, NULL);
    g_object_set(row, "halign", GTK_ALIGN_CENTER, "homogeneous", TRUE, "margin-top", 6,
                 "margin-bottom", 24, NULL);
    GtkWidget *open = bc_box_add(row, gtk_button_new_with_label("Open a Report…"));
    g_object_set(open, "action-name", "win.open", NULL);
    bc_widget_add_class(open, "suggested-action");
    g_object_set(bc_box_add(row, gtk_button_new_with_label("Record…")), "action-name", "win.record",
                 NULL);
    return row;
}

GtkWidget *bc_welcome_new(void)
{
    GtkWidget *box = bc_box_new(GTK_ORIENTATION_VERTICAL, 10, NULL);
    g_object_set(box, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, "margin", 18, NULL);

    GtkWidget *icon = gtk_image_new_from_icon_name("bpfcollect-ui", GTK_ICON_SIZE_DIALOG);
    gtk_image_set_pixel_size(GTK_IMAGE(bc_box_add(box, icon)), 96);
    bc_box_add(box, bc_paragraph_new("See where the time went", "headline"));
    bc_box_add(box, bc_paragraph_new("Drop a .bpfrep report anywhere on this window", "dim-label"));

    bc_box_add(box, buttons_new());

    GtkWidget *sections = bc_box_add(box, bc_box_new(GTK_ORIENTATION_HORIZONTAL, 40, NULL));
    add_recipes(add_section(sections, "Or record in a terminal"));
    GtkWidget *recent =
        bc_box_add(add_section(sections, "Recent"), bc_recent_list_new(RECENT_ROWS));
    gtk_widget_set_margin_top(recent, 4);
    bc_widget_add_class(recent, "framed");

    GtkWidget *scroller = gtk_scrolled_window_new(NULL, NULL);
    gtk_container_add(GTK_CONTAINER(scroller), box);
    bc_widget_set_accessible_name(scroller, "Welcome");
    return scroller;
}
