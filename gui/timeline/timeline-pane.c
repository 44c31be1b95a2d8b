#include "gui/timeline/timeline-pane.h"

#include "gui/base/widgets.h"
#include "gui/timeline/bookmark-menu.h"
#include "gui/timeline/filter-entry.h"
#include "gui/timeline/input.h"
#include "gui/timeline/legend.h"
#include "gui/timeline/overview.h"
#include "gui/timeline/row-menu.h"

#include <math.h>

#define CANVAS_KEY "bc-canvas"

static void pan_to_scrollbar(GtkAdjustment *adjustment, BcViewState *state)
{
    const int64_t start_ns = llround(gtk_adjustment_get_value(adjustment));
    const BcSpan view = bc_view_state_view(state);
    if (start_ns == view.start_ns)
        return; /* the scrollbar was following the view */
    bc_view_state_begin(state, BC_GESTURE_PAN, gtk_get_current_event_time());
    bc_view_state_show(state, (BcSpan){start_ns, start_ns + bc_span_length_ns(view)});
}

static void move_scrollbar(BcViewState *state, GtkAdjustment *adjustment)
{
    const BcSpan limits = bc_view_state_limits(state), view = bc_view_state_view(state);
    const double page = (double)bc_span_length_ns(view);
    gtk_adjustment_configure(adjustment, (double)view.start_ns, (double)limits.start_ns,
                             (double)limits.end_ns, 0.1 * page, 0.9 * page, page);
}

/* At either end a theme's slider may stick out by a pixel. That would change the clip of each
 * ancestor, and GTK would paint the whole window again. */
static GtkWidget *scrollbar_new(GtkOrientation orientation, GtkAdjustment *adjustment)
{
    GtkWidget *scrollbar = gtk_scrollbar_new(orientation, adjustment);
    g_signal_connect_after(scrollbar, "size-allocate", G_CALLBACK(gtk_widget_set_clip), NULL);
    return scrollbar;
}

static GtkWidget *time_scrollbar_new(BcViewState *state)
{
    GtkAdjustment *adjustment = gtk_adjustment_new(0, 0, 0, 0, 0, 0);
    move_scrollbar(state, adjustment);
    g_signal_connect_object(state, "view-changed", G_CALLBACK(move_scrollbar), adjustment, 0);
    g_signal_connect_object(adjustment, "value-changed", G_CALLBACK(pan_to_scrollbar), state, 0);

    GtkWidget *scrollbar = scrollbar_new(GTK_ORIENTATION_HORIZONTAL, adjustment);
    gtk_widget_set_direction(scrollbar, GTK_TEXT_DIR_LTR);
    bc_widget_set_accessible_name(scrollbar, "Time in view");
    return scrollbar;
}

/* It keeps its room while unneeded, so that expanding a row does not move the time axis. */
static void disable_if_rows_fit(GtkAdjustment *adjustment, GtkWidget *scrollbar)
{
    const bool fit =
        gtk_adjustment_get_page_size(adjustment) >= gtk_adjustment_get_upper(adjustment);
    gtk_widget_set_sensitive(scrollbar, !fit);
}

static GtkWidget *row_scrollbar_new(BcCanvas *canvas)
{
    GtkAdjustment *adjustment = bc_canvas_scroll(canvas);
    GtkWidget *scrollbar = scrollbar_new(GTK_ORIENTATION_VERTICAL, adjustment);
    bc_widget_set_accessible_name(scrollbar, "Rows in view");
    g_signal_connect_object(adjustment, "changed", G_CALLBACK(disable_if_rows_fit), scrollbar, 0);
    return scrollbar;
}

static void press_key(GtkWidget *button, BcCanvas *canvas)
{
    const guint keyval = GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(button), "bc-key"));
    bc_keys_press(canvas, keyval, gtk_get_current_event_time());
}

static GtkWidget *key_button_new(BcCanvas *canvas, const char *icon, const char *name, guint keyval)
{
    GtkWidget *button = bc_icon_button_new(icon, name);
    g_object_set_data(G_OBJECT(button), "bc-key", GUINT_TO_POINTER(keyval));
    g_signal_connect_object(button, "clicked", G_CALLBACK(press_key), canvas, 0);
    return button;
}

static void enable_with_range(BcViewState *state, GtkWidget *button)
{
    gtk_widget_set_sensitive(button, bc_span_length_ns(bc_view_state_range(state)) > 0);
}

static GtkWidget *toolbar_new(BcCanvas *canvas)
{
    GtkWidget *bar = bc_box_new(GTK_ORIENTATION_HORIZONTAL, 2, "strip");
    bc_box_fill(bar, bc_legend_new(bc_canvas_scene(canvas)->report));
    bc_box_add(bar, bc_unhide_button_new(canvas));
    bc_box_add(bar, bc_row_menu_new(canvas));
    bc_box_add(bar, bc_bookmark_menu_new(canvas));
    bc_box_add(bar, key_button_new(canvas, "zoom-out-symbolic", "Zoom out (S)", GDK_KEY_s));
    bc_box_add(bar,
               key_button_new(canvas, "zoom-in-symbolic", "Zoom in (W, or Ctrl+wheel)", GDK_KEY_w));
    GtkWidget *fit = bc_box_add(
        bar, key_button_new(canvas, "zoom-fit-best-symbolic", "Fit the range (F)", GDK_KEY_f));
    bc_box_add(bar, key_button_new(canvas, "zoom-original-symbolic", "Fit the whole capture (0)",
                                   GDK_KEY_0));

    BcViewState *state = bc_canvas_state(canvas);
    enable_with_range(state, fit);
    g_signal_connect_object(state, "selection-changed", G_CALLBACK(enable_with_range), fit, 0);
    return bar;
}

GtkWidget *bc_timeline_pane_new(BcCanvas *canvas)
{
    /* The mouse goes first, because Escape abandons a drag before it clears a selection. */
    bc_mouse_attach(canvas);
    bc_keys_attach(canvas);
    g_object_set(canvas, "expand", TRUE, NULL);

    /* A grid sizes its last child first, and the canvas must have its size before its scrollbar. */
    GtkGrid *grid = GTK_GRID(gtk_grid_new());
    bc_widget_add_class(GTK_WIDGET(grid), "timeline-pane");
    gtk_grid_attach(grid, toolbar_new(canvas), 0, 0, 2, 1);
    gtk_grid_attach(grid, row_scrollbar_new(canvas), 1, 2, 1, 1);
    gtk_grid_attach(grid, bc_overview_new(canvas), 0, 1, 1, 1);
    gtk_grid_attach(grid, bc_filter_entry_wrap(canvas), 0, 2, 1, 1);
    gtk_grid_attach(grid, time_scrollbar_new(bc_canvas_state(canvas)), 0, 3, 1, 1);
    g_object_set_data(G_OBJECT(grid), CANVAS_KEY, canvas);
    return GTK_WIDGET(grid);
}

BcCanvas *bc_timeline_pane_canvas(GtkWidget *pane)
{
    return g_object_get_data(G_OBJECT(pane), CANVAS_KEY);
}
