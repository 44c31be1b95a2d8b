#include "gui/app/shortcuts.h"

/* An entry with no keys starts a group. Keys are written as for GtkShortcutsShortcut. */
static const struct {
    const char *title;
    const char *keys;
} entries[] = {
    {"Anywhere"},
    {"Open a report", "<Ctrl>o"},
};

void bc_shortcuts_show(GtkWindow *parent)
{
    GtkWidget *section = g_object_new(GTK_TYPE_SHORTCUTS_SECTION, "section-name", "shortcuts",
                                      "max-height", 12, "visible", TRUE, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(entries);) {
        GtkWidget *group = g_object_new(GTK_TYPE_SHORTCUTS_GROUP, "title", entries[i++].title,
                                        "visible", TRUE, NULL);
        for (; i < G_N_ELEMENTS(entries) && entries[i].keys; i++)
            gtk_container_add(GTK_CONTAINER(group),
                              g_object_new(GTK_TYPE_SHORTCUTS_SHORTCUT, "title", entries[i].title,
                                           "accelerator", entries[i].keys, "visible", TRUE, NULL));
        gtk_container_add(GTK_CONTAINER(section), group);
    }
    GtkWidget *window = g_object_new(GTK_TYPE_SHORTCUTS_WINDOW, "transient-for", parent, "modal",
                                     TRUE, "destroy-with-parent", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(window), section);
    gtk_widget_show(window);
}
