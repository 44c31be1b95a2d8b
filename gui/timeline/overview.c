#include "gui/timeline/overview.h"

#include "gui/base/widgets.h"
#include "gui/timeline/tooltip.h"

#include <math.h>

#define HEIGHT 28
#define BAND 4 /* bookmarks are above the activity, and the range below it */
#define NARROWEST 4
#define EDGE_REACH 4
#define DRAG_THRESHOLD 3

typedef enum {
    GRIP_NONE,
    GRIP_VIEW,  /* moves it */
    GRIP_EDGE,  /* moves one edge of it */
    GRIP_FRESH, /* draws a new one, or as a click, centres it */
} Grip;

struct _BcOverview {
    GtkDrawingArea parent;
    BcCanvas *canvas;
    BcViewState *state;

    Grip grip;
    double press_x;
    int64_t
        anchor_ns; /* the edge that stays put, or for a move, the pointer's time from the start */
};

G_DEFINE_TYPE(BcOverview, bc_overview, GTK_TYPE_DRAWING_AREA)

/* The canvas's scene as it would be with everything in view. */
static BcScene whole_scene(BcOverview *self)
{
    BcScene scene = *bc_canvas_scene(self->canvas);
    scene.view = bc_view_state_limits(self->state);
    return scene;
}

static GdkRectangle box_of(const BcScene *whole, BcSpan span, int y, int height)
{
    const int left = bc_scene_x_of(whole, span.start_ns);
    const int width = MAX(bc_scene_x_of(whole, span.end_ns) - left, NARROWEST);
    return (GdkRectangle){MIN(left, whole->plot.x + whole->plot.width - width), y, width, height};
}

/* Painting */

static void draw_view(BcOverview *self, const BcScene *whole, cairo_t *cr)
{
    const BcPalette *palette = &whole->palette;
    const BcSpan view = bc_view_state_view(self->state);
    if (bc_span_equal(view, whole->view))
        return;
    const GdkRectangle box = box_of(whole, view, 0, HEIGHT - 1), plot = whole->plot;
    const int right = box.x + box.width;
    bc_palette_fill(palette, cr, BC_INK_PANEL, 0.6,
                    (GdkRectangle){plot.x, 0, box.x - plot.x, box.height});
    bc_palette_fill(palette, cr, BC_INK_PANEL, 0.6,
                    (GdkRectangle){right, 0, plot.x + plot.width - right, box.height});

    bc_palette_use(palette, cr, BC_INK_TEXT, 0.8);
    cairo_set_line_width(cr, 1);
    cairo_rectangle(cr, box.x + 0.5, 0.5, box.width - 1, box.height - 1);
    cairo_stroke(cr);
    bc_palette_fill(palette, cr, BC_INK_TEXT, 0.8,
                    (GdkRectangle){box.x - 1, HEIGHT / 4, 3, HEIGHT / 2});
    bc_palette_fill(palette, cr, BC_INK_TEXT, 0.8,
                    (GdkRectangle){right - 2, HEIGHT / 4, 3, HEIGHT / 2});
}

static void draw_spans(const BcScene *whole, cairo_t *cr)
{
    for (guint i = 0; i < bc_bookmarks_count(whole->bookmarks); i++)
        bc_palette_fill(&whole->palette, cr, BC_INK_BOOKMARK, 1,
                        box_of(whole, bc_bookmarks_get(whole->bookmarks, i)->span, 1, BAND));
    if (!bc_span_length_ns(whole->range))
        return;
    bc_palette_fill(&whole->palette, cr, BC_INK_ACCENT, 0.2,
                    box_of(whole, whole->range, 0, HEIGHT - 1));
    bc_palette_fill(&whole->palette, cr, BC_INK_ACCENT, 1,
                    box_of(whole, whole->range, HEIGHT - BAND, BAND - 1));
}

static void draw_corner(BcOverview *self, const BcScene *whole, cairo_t *cr)
{
    const BcSpan view = bc_view_state_view(self->state);
    const BcQuantity all = bc_quantity_duration(bc_span_length_ns(whole->view));
    g_autofree char *text =
        bc_span_equal(view, whole->view)
            ? g_strdup_printf("All %s in view", all.text)
            : g_strdup_printf("%s of %s in view",
                              bc_quantity_duration(bc_span_length_ns(view)).text, all.text);
    bc_palette_fill(&whole->palette, cr, BC_INK_PANEL, 1,
                    (GdkRectangle){0, 0, whole->plot.x, HEIGHT});
    bc_scene_draw_text(whole, cr, text, BC_INK_DIM_TEXT,
                       (GdkRectangle){10, 0, whole->plot.x - 15, HEIGHT});
}

static gboolean draw(GtkWidget *widget, cairo_t *cr)
{
    BcOverview *self = BC_OVERVIEW(widget);
    const BcScene whole = whole_scene(self);
    const GdkRectangle strip = {whole.plot.x, 0, whole.plot.width, HEIGHT - 1};
    draw_corner(self, &whole, cr);
    bc_usage_strip_paint(bc_canvas_usage(self->canvas), &whole, cr, strip);
    draw_view(self, &whole, cr);
    draw_spans(&whole, cr);
    bc_palette_fill(&whole.palette, cr, BC_INK_GRID, 1,
                    (GdkRectangle){strip.x, strip.height, strip.width, 1});
    return GDK_EVENT_PROPAGATE;
}

/* Input */

/* A narrow view is all for moving, and the whole capture cannot move. */
static Grip find_grip(BcOverview *self, double x, int64_t *anchor_ns)
{
    const BcScene whole = whole_scene(self);
    const BcSpan view = bc_view_state_view(self->state);
    const GdkRectangle box = box_of(&whole, view, 0, 0);
    const double to_left = x - box.x, to_right = box.x + box.width - x;
    *anchor_ns = bc_scene_time_at(&whole, x);
    if (x < whole.plot.x - EDGE_REACH)
        return GRIP_NONE;
    if (bc_span_equal(view, whole.view) || MIN(to_left, to_right) < -EDGE_REACH)
        return GRIP_FRESH;
    if (box.width > 4 * EDGE_REACH && MIN(to_left, to_right) <= EDGE_REACH) {
        *anchor_ns = to_left < to_right ? view.end_ns : view.start_ns;
        return GRIP_EDGE;
    }
    *anchor_ns -= view.start_ns;
    return GRIP_VIEW;
}

static void move_view_to(BcOverview *self, int64_t start_ns)
{
    const int64_t length_ns = bc_span_length_ns(bc_view_state_view(self->state));
    bc_view_state_show(self->state, (BcSpan){start_ns, start_ns + length_ns});
}

static void drag_to(BcOverview *self, double x)
{
    const BcScene whole = whole_scene(self);
    const int64_t time_ns = bc_scene_time_at(&whole, x);
    if (self->grip == GRIP_FRESH && fabs(x - self->press_x) >= DRAG_THRESHOLD)
        self->grip = GRIP_EDGE;
    if (self->grip == GRIP_VIEW)
        move_view_to(self, time_ns - self->anchor_ns);
    else if (self->grip == GRIP_EDGE)
        bc_view_state_show(self->state,
                           (BcSpan){MIN(time_ns, self->anchor_ns), MAX(time_ns, self->anchor_ns)});
}

static gboolean press(GtkWidget *widget, GdkEventButton *event)
{
    BcOverview *self = BC_OVERVIEW(widget);
    if (event->button != GDK_BUTTON_PRIMARY || event->type != GDK_BUTTON_PRESS)
        return GDK_EVENT_PROPAGATE;
    gtk_widget_grab_focus(GTK_WIDGET(self->canvas));
    self->grip = find_grip(self, event->x, &self->anchor_ns);
    self->press_x = event->x;
    bc_view_state_begin(self->state, BC_GESTURE_SINGLE, event->time);
    return GDK_EVENT_STOP;
}

static gboolean motion(GtkWidget *widget, GdkEventMotion *event)
{
    static const char *const shapes[] = {[GRIP_NONE] = "default",
                                         [GRIP_VIEW] = "grab",
                                         [GRIP_EDGE] = "col-resize",
                                         [GRIP_FRESH] = "crosshair"};
    BcOverview *self = BC_OVERVIEW(widget);
    if (!(event->state & GDK_BUTTON1_MASK))
        self->grip = GRIP_NONE;
    drag_to(self, event->x);

    int64_t anchor_ns;
    g_autoptr(GdkCursor) cursor =
        gdk_cursor_new_from_name(gtk_widget_get_display(widget),
                                 shapes[self->grip ?: find_grip(self, event->x, &anchor_ns)]);
    gdk_window_set_cursor(event->window, cursor);
    return GDK_EVENT_PROPAGATE;
}

static gboolean release(GtkWidget *widget, GdkEventButton *event)
{
    BcOverview *self = BC_OVERVIEW(widget);
    if (event->button != GDK_BUTTON_PRIMARY)
        return GDK_EVENT_PROPAGATE;
    drag_to(self, event->x);
    if (self->grip == GRIP_FRESH)
        move_view_to(self,
                     self->anchor_ns - bc_span_length_ns(bc_view_state_view(self->state)) / 2);
    self->grip = GRIP_NONE;
    return GDK_EVENT_STOP;
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                              GtkTooltip *tooltip)
{
    BcOverview *self = BC_OVERVIEW(widget);
    const BcScene whole = whole_scene(self);
    if (by_keyboard || self->grip || x < whole.plot.x)
        return FALSE;
    g_autofree char *time = bc_tooltip_of_time(&whole, bc_scene_time_at(&whole, x));
    g_autofree char *activity = bc_usage_strip_describe(bc_canvas_usage(self->canvas), &whole, x);
    g_autofree char *text = g_strconcat(time, activity, "\nDrag to choose the time in view", NULL);
    gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

static void finalize(GObject *object)
{
    g_object_unref(BC_OVERVIEW(object)->canvas);
    G_OBJECT_CLASS(bc_overview_parent_class)->finalize(object);
}

static void bc_overview_class_init(BcOverviewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->draw = draw;
    widget_class->button_press_event = press;
    widget_class->motion_notify_event = motion;
    widget_class->button_release_event = release;
    widget_class->query_tooltip = query_tooltip;
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void bc_overview_init(BcOverview *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    gtk_widget_set_size_request(widget, -1, HEIGHT);
    gtk_widget_set_has_tooltip(widget, TRUE);
    gtk_widget_add_events(widget, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK |
                                      GDK_POINTER_MOTION_MASK);
    bc_widget_set_accessible_name(widget, "Overview of the capture");
}

static void redraw_on(BcOverview *self, void *source, const char *signal)
{
    g_signal_connect_object(source, signal, G_CALLBACK(gtk_widget_queue_draw), self,
                            G_CONNECT_SWAPPED);
}

GtkWidget *bc_overview_new(BcCanvas *canvas)
{
    BcOverview *self = g_object_new(BC_TYPE_OVERVIEW, NULL);
    self->canvas = g_object_ref(canvas);
    self->state = bc_canvas_state(canvas);
    redraw_on(self, canvas, "laid-out");
    redraw_on(self, self->state, "view-changed");
    redraw_on(self, self->state, "selection-changed");
    redraw_on(self, bc_canvas_scene(canvas)->bookmarks, "changed");
    return GTK_WIDGET(self);
}
