#include "gui/app/shortcuts.h"

/* With more lines than this in a column, the window would not fit a screen 720 pixels high. */
#define COLUMN_LINES 12

/* An entry with no keys starts a group. Keys are written as for GtkShortcutsShortcut. */
static const struct {
    const char *title;
    const char *keys;
} entries[] = {
    {"Anywhere"},
    {"Open a report, or record one", "<Ctrl>o <Ctrl>r"},
    {"Search", "<Ctrl>f"},
    {"Export, or compare", "<Ctrl>e <Ctrl>d"},
    {"Undo", "<Ctrl>z"},
    {"Show an analysis", "<Alt>1...7"},
    {"Next or previous pane", "F6 <Shift>F6"},
    {"Menu of the row or function", "<Shift>F10"},
    {"Next report", "<Ctrl>Page_Down"},
    {"Close the report", "<Ctrl>w"},
    {"Quit", "<Ctrl>q"},
    {"These shortcuts", "F1"},

    {"Timeline: time"},
    {"Zoom in or out", "w s"},
    {"Pan", "a d"},
    {"Fit the range, or everything", "f 0"},
    {"Select the time in view", "r"},
    {"Move the range’s end", "<Shift>Left <Shift>Right"},
    {"Move the range’s start", "<Ctrl>Left <Ctrl>Right"},
    {"Add or remove a bookmark", "b <Shift>b"},
    {"Next or previous bookmark", "j <Shift>j"},
    {"Go to a bookmark", "1...9"},
    {"Clear the selection", "Escape"},

    {"Timeline: rows"},
    {"Move through the rows", "Up Down"},
    {"Analyse only this row, or also it", "Return <Ctrl>Return"},
    {"Expand or collapse", "space"},
    {"Expand or collapse all", "e <Shift>e"},
    {"Pin", "p"},
    {"Hide, or show the hidden", "h <Shift>h"},
    {"Filter", "slash"},
    {"Taller or shorter flame chart", "<Shift>Down <Shift>Up"},
    {"Wider or narrower names", "l <Shift>l"},

    {"Timeline and inspector"},
    {"Inspect the row, in the middle of the view", "i"},
    {"Previous or next state", "comma period"},
    {"Zoom to what is inspected", "z"},
    {"Who woke it", "bracketleft"},
    {"Whom it woke", "bracketright"},
    {"Copy the inspector’s text", "<Ctrl>c"},

    {"Flame graph"},
    {"Enlarge this or any analysis", "<Ctrl>m"},
    {"Move among the boxes", "Up Down Left Right"},
    {"Zoom to the box, or to everything", "Return 0"},
    {"Zoom in or out", "w s"},
    {"Pan", "a d"},

    {"Flame graph, trees and functions"},
    {"Focus on the function or its module", "f <Shift>f"},
    {"Hide the function or its module", "h <Shift>h"},
    {"Hide or focus on the kernel", "k <Shift>k"},
    {"Collapse recursion", "r"},
    {"Next or previous match", "n <Shift>n"},
    {"Copy the name or the stack", "c <Shift>c"},
    {"Expand all below the row", "<Shift>Right"},

    {"Every table"},
    {"Expand or collapse", "Right Left"},
    {"Show a wait, a latency or a loss", "Return"},
    {"Copy the row", "<Ctrl>c"},
    {"Copy the table", "t"},
};

static GtkWidget *window_new(void)
{
    GtkWidget *section = g_object_new(GTK_TYPE_SHORTCUTS_SECTION, "section-name", "shortcuts",
                                      "max-height", COLUMN_LINES, "visible", TRUE, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(entries);) {
        GtkWidget *group = g_object_new(GTK_TYPE_SHORTCUTS_GROUP, "title", entries[i++].title,
                                        "visible", TRUE, NULL);
        for (; i < G_N_ELEMENTS(entries) && entries[i].keys; i++)
            gtk_container_add(GTK_CONTAINER(group),
                              g_object_new(GTK_TYPE_SHORTCUTS_SHORTCUT, "title", entries[i].title,
                                           "accelerator", entries[i].keys, "visible", TRUE, NULL));
        gtk_container_add(GTK_CONTAINER(section), group);
    }
    GtkWidget *window = g_object_new(GTK_TYPE_SHORTCUTS_WINDOW, "modal", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(window), section);
    g_signal_connect(window, "delete-event", G_CALLBACK(gtk_widget_hide_on_delete), NULL);
    return window;
}

/* It is never destroyed: GTK 3 would leave parts of it behind, which warn at a change of theme. */
void bc_shortcuts_show(GtkWindow *parent)
{
    static GtkWidget *window;
    if (!window)
        window = window_new();
    if (gtk_window_get_transient_for(GTK_WINDOW(window)) != parent)
        g_signal_connect_swapped(parent, "destroy", G_CALLBACK(gtk_widget_hide), window);
    gtk_window_set_transient_for(GTK_WINDOW(window), parent);
    gtk_widget_show(window);
}
