#include "gui/timeline/input.h"
#include "gui/timeline/labels.h"
#include "gui/timeline/pick.h"
#include "gui/timeline/row-commands.h"

#include <math.h>

#define WHEEL_ZOOM 1.3
#define WHEEL_PAN 0.1
#define DRAG_THRESHOLD 3 /* a shorter drag is a click */
#define EDGE_REACH 4

typedef enum {
    DRAG_NONE,
    DRAG_PRESSED, /* not yet far enough to select */
    DRAG_SELECT,
    DRAG_PAN,
    DRAG_CHART_EDGE,
    DRAG_LABEL_EDGE,
} DragKind;

typedef struct {
    DragKind kind;
    guint button;
    double x, y;       /* where it began; for a pan, where it last was */
    int64_t anchor_ns; /* the end of the range that stays put */
    uint32_t thread;   /* whose flame chart is being resized */
} Drag;

static void scroll_rows(BcCanvas *canvas, double pixels)
{
    GtkAdjustment *scroll = bc_canvas_scroll(canvas);
    gtk_adjustment_set_value(scroll, gtk_adjustment_get_value(scroll) + pixels);
}

/* If `x` is on an edge of the selected range, gives the other edge. */
static bool find_far_edge(const BcScene *scene, double x, int64_t *far_ns)
{
    const double to_start = fabs(x - bc_scene_x_of(scene, scene->range.start_ns));
    const double to_end = fabs(x - bc_scene_x_of(scene, scene->range.end_ns));
    if (!bc_span_length_ns(scene->range) || x < scene->plot.x || MIN(to_start, to_end) > EDGE_REACH)
        return false;
    *far_ns = to_start < to_end ? scene->range.end_ns : scene->range.start_ns;
    return true;
}

/* The thread whose flame chart ends at `y`, or BC_NO_INDEX. */
static uint32_t find_chart_edge(const BcScene *scene, double y)
{
    const int position = bc_scene_row_at(scene, y - EDGE_REACH / 2.0);
    if (position < 0)
        return BC_NO_INDEX;
    const BcTimelineRow *row = bc_row_list_get(scene->rows, position);
    const bool is_near = bc_scene_row_y(scene, row) + row->height - y <= EDGE_REACH;
    return row->kind == BC_ROW_FLAME_CHART && is_near ? row->index : BC_NO_INDEX;
}

static bool is_on_label_edge(const BcScene *scene, double x)
{
    return x < scene->plot.x && x >= scene->plot.x - EDGE_REACH - 1;
}

static BcSpan dragged_range(const BcScene *scene, const Drag *drag, double x)
{
    const int64_t time_ns = bc_scene_time_at(scene, x);
    return (BcSpan){MIN(time_ns, drag->anchor_ns), MAX(time_ns, drag->anchor_ns)};
}

static void show_pointer_shape(BcCanvas *canvas, const Drag *drag, double x, double y)
{
    GdkWindow *window = gtk_widget_get_window(GTK_WIDGET(canvas));
    g_autoptr(GdkCursor) cursor = NULL;
    int64_t far_ns;
    if (drag->kind == DRAG_PAN)
        cursor = gdk_cursor_new_from_name(gdk_window_get_display(window), "grabbing");
    else if (drag->kind == DRAG_CHART_EDGE ||
             (drag->kind == DRAG_NONE &&
              find_chart_edge(bc_canvas_scene(canvas), y) != BC_NO_INDEX))
        cursor = gdk_cursor_new_from_name(gdk_window_get_display(window), "row-resize");
    else if (drag->kind == DRAG_SELECT || drag->kind == DRAG_LABEL_EDGE ||
             is_on_label_edge(bc_canvas_scene(canvas), x) ||
             find_far_edge(bc_canvas_scene(canvas), x, &far_ns))
        cursor = gdk_cursor_new_from_name(gdk_window_get_display(window), "col-resize");
    gdk_window_set_cursor(window, cursor);
}

static void click_label(BcCanvas *canvas, const GdkEventButton *event)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    const int position = bc_scene_row_at(scene, event->y);
    if (position < 0)
        return;
    const BcTimelineRow *row = bc_row_list_get(scene->rows, position);
    const bool is_on_arrow = row->can_expand && event->x < bc_label_indent(row) + BC_EXPANDER_WIDTH;
    bc_canvas_set_cursor(canvas, position);
    if (is_on_arrow)
        bc_canvas_toggle_row(canvas, position);
    else
        bc_row_commands_press(canvas, GDK_KEY_Return, event->state & GDK_CONTROL_MASK);
}

/* On an arrow, the single clicks have done it already. */
static void double_click(BcCanvas *canvas, const GdkEventButton *event)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    const int position = bc_scene_row_at(scene, event->y);
    const BcTimelineRow *row = position < 0 ? NULL : bc_row_list_get(scene->rows, position);
    if (row && row->kind == BC_ROW_THREAD && event->x >= bc_label_indent(row) + BC_EXPANDER_WIDTH)
        bc_canvas_toggle_row(canvas, position);
}

static gboolean on_press(BcCanvas *canvas, GdkEventButton *event, Drag *drag)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    if (gdk_event_triggers_context_menu((GdkEvent *)event) && drag->kind == DRAG_NONE)
        return GDK_EVENT_PROPAGATE;
    gtk_widget_grab_focus(GTK_WIDGET(canvas));
    if (event->type == GDK_2BUTTON_PRESS && event->button == GDK_BUTTON_PRIMARY)
        double_click(canvas, event);
    if (event->type != GDK_BUTTON_PRESS || drag->kind != DRAG_NONE)
        return GDK_EVENT_STOP;

    *drag = (Drag){DRAG_NONE, event->button, event->x, event->y, bc_scene_time_at(scene, event->x)};
    drag->thread = find_chart_edge(scene, event->y);
    if (event->button == GDK_BUTTON_PRIMARY && drag->thread != BC_NO_INDEX) {
        drag->kind = DRAG_CHART_EDGE;
    } else if (event->button == GDK_BUTTON_PRIMARY && is_on_label_edge(scene, event->x)) {
        drag->kind = DRAG_LABEL_EDGE;
    } else if (event->button == GDK_BUTTON_MIDDLE) {
        drag->kind = DRAG_PAN;
        bc_view_state_begin(bc_canvas_state(canvas), BC_GESTURE_SINGLE, event->time);
    } else if (event->button == GDK_BUTTON_PRIMARY && event->x < scene->plot.x) {
        click_label(canvas, event);
    } else if (event->button == GDK_BUTTON_PRIMARY) {
        drag->kind = find_far_edge(scene, event->x, &drag->anchor_ns) ? DRAG_SELECT : DRAG_PRESSED;
    }
    return GDK_EVENT_STOP;
}

static void drag_to(BcCanvas *canvas, Drag *drag, double x, double y)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    const int old_label_width = scene->plot.x;
    if (drag->kind == DRAG_PRESSED && fabs(x - drag->x) >= DRAG_THRESHOLD)
        drag->kind = DRAG_SELECT;

    if (drag->kind == DRAG_SELECT) {
        const BcSpan range = dragged_range(scene, drag, x);
        bc_canvas_preview_range(canvas, &range);
    } else if (drag->kind == DRAG_CHART_EDGE) {
        const int chart = bc_row_list_position(scene->rows, BC_ROW_FLAME_CHART, drag->thread);
        if (chart >= 0)
            bc_canvas_resize_chart(canvas, drag->thread,
                                   (int)y -
                                       bc_scene_row_y(scene, bc_row_list_get(scene->rows, chart)));
    } else if (drag->kind == DRAG_LABEL_EDGE) {
        bc_canvas_set_label_width(canvas, scene->plot.x + (int)x - (int)drag->x);
        drag->x += scene->plot.x - old_label_width;
    } else if (drag->kind == DRAG_PAN) {
        bc_view_state_pan(bc_canvas_state(canvas), (drag->x - x) / scene->plot.width);
        scroll_rows(canvas, drag->y - y);
        drag->x = x;
        drag->y = y;
    }
}

static gboolean on_motion(BcCanvas *canvas, GdkEventMotion *event, Drag *drag)
{
    const GdkRectangle plot = bc_canvas_scene(canvas)->plot;
    const bool inside = event->x >= plot.x && event->x < plot.x + plot.width;
    bc_canvas_set_pointer(canvas, inside ? (int)event->x : -1);
    drag_to(canvas, drag, event->x, event->y);
    show_pointer_shape(canvas, drag, event->x, event->y);
    return GDK_EVENT_PROPAGATE;
}

static void end_drag(BcCanvas *canvas, Drag *drag)
{
    drag->kind = DRAG_NONE;
    bc_canvas_preview_range(canvas, NULL);
}

/* A click clears the range, unless it picks something inside it. */
static gboolean on_release(BcCanvas *canvas, GdkEventButton *event, Drag *drag)
{
    if (event->button != drag->button)
        return GDK_EVENT_PROPAGATE;
    drag_to(canvas, drag, event->x, event->y);
    const BcScene *scene = bc_canvas_scene(canvas);
    const bool keeps_range = drag->kind == DRAG_PRESSED &&
                             bc_pick_click(canvas, (int)drag->x, (int)drag->y) &&
                             bc_span_contains(scene->range, drag->anchor_ns);
    if (drag->kind == DRAG_SELECT || (drag->kind == DRAG_PRESSED && !keeps_range)) {
        BcSpan range = {0};
        if (drag->kind == DRAG_SELECT)
            range = dragged_range(bc_canvas_scene(canvas), drag, event->x);
        bc_view_state_begin(bc_canvas_state(canvas), BC_GESTURE_SINGLE, event->time);
        bc_view_state_select_range(bc_canvas_state(canvas), range);
    }
    end_drag(canvas, drag);
    show_pointer_shape(canvas, drag, event->x, event->y);
    return GDK_EVENT_STOP;
}

static gboolean on_grab_broken(BcCanvas *canvas, GdkEvent *event, Drag *drag)
{
    end_drag(canvas, drag);
    return GDK_EVENT_PROPAGATE;
}

static gboolean on_key_press(BcCanvas *canvas, GdkEventKey *event, Drag *drag)
{
    if (event->keyval != GDK_KEY_Escape || drag->kind == DRAG_NONE)
        return GDK_EVENT_PROPAGATE;
    end_drag(canvas, drag);
    return GDK_EVENT_STOP;
}

static gboolean on_leave(BcCanvas *canvas)
{
    bc_canvas_set_pointer(canvas, -1);
    return GDK_EVENT_PROPAGATE;
}

static gboolean on_scroll(BcCanvas *canvas, GdkEventScroll *event)
{
    BcViewState *state = bc_canvas_state(canvas);
    double dx = (event->direction == GDK_SCROLL_RIGHT) - (event->direction == GDK_SCROLL_LEFT);
    double dy = (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);
    if (event->direction == GDK_SCROLL_SMOOTH)
        gdk_event_get_scroll_deltas((GdkEvent *)event, &dx, &dy);

    if (event->state & GDK_CONTROL_MASK) {
        bc_view_state_begin(state, BC_GESTURE_ZOOM, event->time);
        bc_view_state_zoom(state, pow(WHEEL_ZOOM, -dy),
                           bc_scene_time_at(bc_canvas_scene(canvas), event->x));
    } else if (event->state & GDK_SHIFT_MASK || fabs(dx) > fabs(dy)) {
        bc_view_state_begin(state, BC_GESTURE_PAN, event->time);
        bc_view_state_pan(state, WHEEL_PAN * (dx + dy));
    } else {
        scroll_rows(canvas, dy * gtk_adjustment_get_step_increment(bc_canvas_scroll(canvas)));
    }
    return GDK_EVENT_STOP;
}

void bc_mouse_attach(BcCanvas *canvas)
{
    Drag *drag = g_new0(Drag, 1);
    g_object_set_data_full(G_OBJECT(canvas), "bc-drag", drag, g_free);

    gtk_widget_add_events(GTK_WIDGET(canvas), GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK |
                                                  GDK_POINTER_MOTION_MASK | GDK_LEAVE_NOTIFY_MASK |
                                                  GDK_SCROLL_MASK | GDK_SMOOTH_SCROLL_MASK);
    g_signal_connect(canvas, "button-press-event", G_CALLBACK(on_press), drag);
    g_signal_connect(canvas, "motion-notify-event", G_CALLBACK(on_motion), drag);
    g_signal_connect(canvas, "button-release-event", G_CALLBACK(on_release), drag);
    g_signal_connect(canvas, "grab-broken-event", G_CALLBACK(on_grab_broken), drag);
    g_signal_connect(canvas, "key-press-event", G_CALLBACK(on_key_press), drag);
    g_signal_connect(canvas, "leave-notify-event", G_CALLBACK(on_leave), NULL);
    g_signal_connect(canvas, "scroll-event", G_CALLBACK(on_scroll), NULL);
}
