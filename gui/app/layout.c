#include "gui/app/layout.h"

#include "gui/base/settings.h"
#include "gui/timeline/timeline-pane.h"

#define FILE_NAME "viewer.ini"
#define FILE_KEY "bc-layout"
#define GROUP "layout"
#define SMALLEST_WINDOW_PX 300
#define LARGEST_PX 16384

static void save(GtkWindow *window, GKeyFile *file)
{
    bc_settings_save(FILE_NAME, file);
}

/* 0 where it is missing or absurd. */
static int get_pixels(GKeyFile *file, const char *key, int least)
{
    const int pixels = g_key_file_get_integer(file, GROUP, key, NULL);
    return least <= pixels && pixels <= LARGEST_PX ? pixels : 0;
}

/* The window */

static void note_size(GtkWindow *window, GdkRectangle *allocation, GKeyFile *file)
{
    if (!gtk_widget_get_mapped(GTK_WIDGET(window)))
        return;
    g_key_file_set_boolean(file, GROUP, "maximized", gtk_window_is_maximized(window));
    if (gtk_window_is_maximized(window))
        return;
    int width, height;
    gtk_window_get_size(window, &width, &height);
    g_key_file_set_integer(file, GROUP, "width", width);
    g_key_file_set_integer(file, GROUP, "height", height);
}

static void note_theme(GActionGroup *actions, const char *name, GVariant *state, GKeyFile *file)
{
    g_key_file_set_string(file, GROUP, "theme", g_variant_get_string(state, NULL));
}

/* The screen may be smaller than it was. */
static void restore_size(GtkWindow *window, GKeyFile *file)
{
    const int width = get_pixels(file, "width", SMALLEST_WINDOW_PX);
    const int height = get_pixels(file, "height", SMALLEST_WINDOW_PX);
    GdkDisplay *display = gtk_widget_get_display(GTK_WIDGET(window));
    for (int i = 0; width && height && i < gdk_display_get_n_monitors(display); i++) {
        GdkRectangle room;
        gdk_monitor_get_workarea(gdk_display_get_monitor(display, i), &room);
        if (width <= room.width && height <= room.height)
            gtk_window_set_default_size(window, width, height);
    }
    if (g_key_file_get_boolean(file, GROUP, "maximized", NULL))
        gtk_window_maximize(window);
}

void bc_layout_attach(GtkWindow *window)
{
    GKeyFile *file = bc_settings_load(FILE_NAME);
    g_object_set_data_full(G_OBJECT(window), FILE_KEY, file, (GDestroyNotify)g_key_file_unref);
    restore_size(window, file);

    GActionGroup *actions = gtk_widget_get_action_group(GTK_WIDGET(window), "win");
    g_autofree char *theme = g_key_file_get_string(file, GROUP, "theme", NULL);
    if (g_strcmp0(theme, "light") == 0 || g_strcmp0(theme, "dark") == 0)
        g_action_group_change_action_state(actions, "theme", g_variant_new_string(theme));

    g_signal_connect(actions, "action-state-changed::theme", G_CALLBACK(note_theme), file);
    g_signal_connect_after(window, "size-allocate", G_CALLBACK(note_size), file);
    g_signal_connect(window, "destroy", G_CALLBACK(save), file);
}

/* A page */

static bool is_upright(GtkPaned *divider)
{
    return gtk_orientable_get_orientation(GTK_ORIENTABLE(divider)) == GTK_ORIENTATION_HORIZONTAL;
}

/* Dividers are kept in thousandths of the page, which suits a window of any size. */
static const char *key_of(GtkPaned *divider)
{
    return is_upright(divider) ? "timeline-width-permille" : "timeline-height-permille";
}

static int extent_of(GtkPaned *divider)
{
    return is_upright(divider) ? gtk_widget_get_allocated_width(GTK_WIDGET(divider))
                               : gtk_widget_get_allocated_height(GTK_WIDGET(divider));
}

static void note_divider(GtkPaned *divider, GParamSpec *property, GKeyFile *file)
{
    gboolean was_moved;
    g_object_get(divider, "position-set", &was_moved, NULL);
    if (was_moved)
        g_key_file_set_integer(
            file, GROUP, key_of(divider),
            (int)(1000.0 * gtk_paned_get_position(divider) / extent_of(divider) + 0.5));
}

/* Once it has a size. */
static gboolean restore_divider(GtkWidget *widget, GdkFrameClock *clock, void *file)
{
    GtkPaned *divider = GTK_PANED(widget);
    if (extent_of(divider) <= 1)
        return G_SOURCE_CONTINUE;
    const int permille = g_key_file_get_integer(file, GROUP, key_of(divider), NULL);
    if (0 < permille && permille < 1000)
        gtk_paned_set_position(divider, (extent_of(divider) * permille + 500) / 1000);
    g_signal_connect(divider, "notify::position", G_CALLBACK(note_divider), file);
    return G_SOURCE_REMOVE;
}

static void note_tab(BcAnalysisPane *analysis, GKeyFile *file)
{
    g_key_file_set_string(file, GROUP, "tab", bc_analysis_pane_tab(analysis));
}

static const char *const sort_names[] = {
    [BC_SORT_APPEARANCE] = "appearance",
    [BC_SORT_MINOR_LAST] = "minor-last",
    [BC_SORT_NAME] = "name",
    [BC_SORT_ID] = "id",
    [BC_SORT_RUNNING] = "running",
    [BC_SORT_RUNNABLE] = "runnable",
    [BC_SORT_BLOCKED] = "blocked",
};

static void note_sort(BcCanvas *canvas, GKeyFile *file)
{
    const BcRowSort sort = bc_row_list_tree(bc_canvas_scene(canvas)->rows)->sort;
    g_key_file_set_string(file, GROUP, "row-order", sort_names[sort]);
}

static void note_label_width(BcCanvas *canvas, GKeyFile *file)
{
    g_key_file_set_integer(file, GROUP, "label-width", bc_canvas_scene(canvas)->plot.x);
}

/* Until the user chooses them, each report has the order and width that suit it. */
static void attach_rows(BcCanvas *canvas, GKeyFile *file)
{
    g_autofree char *order = g_key_file_get_string(file, GROUP, "row-order", NULL);
    for (BcRowSort sort = 0; sort < G_N_ELEMENTS(sort_names); sort++) {
        if (g_strcmp0(order, sort_names[sort]) == 0)
            bc_canvas_arrange(canvas, sort, false);
    }
    const int width = get_pixels(file, "label-width", 1);
    if (width)
        bc_canvas_set_label_width(canvas, width);
    g_signal_connect(canvas, "sorted", G_CALLBACK(note_sort), file);
    g_signal_connect(canvas, "labels-resized", G_CALLBACK(note_label_width), file);
}

void bc_layout_attach_page(GtkWindow *window, BcPage *page)
{
    GKeyFile *file = g_object_get_data(G_OBJECT(window), FILE_KEY);
    g_autofree char *tab = g_key_file_get_string(file, GROUP, "tab", NULL);
    bc_analysis_pane_show_tab(bc_page_analysis(page), tab);
    g_signal_connect(bc_page_analysis(page), "tab-changed", G_CALLBACK(note_tab), file);
    attach_rows(bc_timeline_pane_canvas(bc_page_pane(page, BC_PANE_TIMELINE)), file);

    for (BcPane pane = BC_PANE_INSPECTOR; pane <= BC_PANE_ANALYSIS; pane++)
        gtk_widget_add_tick_callback(gtk_widget_get_parent(bc_page_pane(page, pane)),
                                     restore_divider, file, NULL);
}
