#include "gui/timeline/input.h"

#include "gui/base/key.h"
#include "gui/timeline/pick.h"

#define ZOOM_STEP 1.5
#define PAN_STEP 0.15
#define CHART_STEP 48

/* Zooming keeps the pointer's time in place, or else the middle of the range in view. */
static void zoom(BcCanvas *canvas, double factor)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    BcSpan around = bc_span_clip(scene->range, scene->view);
    if (!bc_span_length_ns(around))
        around = scene->view;
    const int64_t anchor_ns = scene->pointer_x >= 0
                                  ? bc_scene_time_at(scene, scene->pointer_x)
                                  : around.start_ns + bc_span_length_ns(around) / 2;
    bc_view_state_zoom(bc_canvas_state(canvas), factor, anchor_ns);
}

static bool press_time_key(BcCanvas *canvas, guint keyval, uint32_t time_ms)
{
    static const struct {
        guint keyvals[4];
        BcGesture gesture;
        double amount;
        void (*act)(BcViewState *state);
    } keys[] = {
        {{GDK_KEY_w, GDK_KEY_plus, GDK_KEY_equal, GDK_KEY_KP_Add}, BC_GESTURE_ZOOM, ZOOM_STEP},
        {{GDK_KEY_s, GDK_KEY_minus, GDK_KEY_KP_Subtract}, BC_GESTURE_ZOOM, 1 / ZOOM_STEP},
        {{GDK_KEY_a, GDK_KEY_Left}, BC_GESTURE_PAN, -PAN_STEP},
        {{GDK_KEY_d, GDK_KEY_Right}, BC_GESTURE_PAN, PAN_STEP},
        {{GDK_KEY_f}, .act = bc_view_state_fit_range},
        {{GDK_KEY_0, GDK_KEY_KP_0}, .act = bc_view_state_fit_all},
        {{GDK_KEY_Escape}, .act = bc_view_state_clear_selection},
        {{GDK_KEY_BackSpace}, .act = bc_view_state_undo},
    };
    BcViewState *state = bc_canvas_state(canvas);

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(keys[i].keyvals) && keys[i].keyvals[k]; k++) {
            if (keys[i].keyvals[k] != keyval)
                continue;
            bc_view_state_begin(state, keys[i].gesture, time_ms);
            if (keys[i].act)
                keys[i].act(state);
            else if (keys[i].gesture == BC_GESTURE_ZOOM)
                zoom(canvas, keys[i].amount);
            else
                bc_view_state_pan(state, keys[i].amount);
            return true;
        }
    }
    return false;
}

/* The first press only shows the cursor, on the first row in sight. */
static void move_cursor(BcCanvas *canvas, int rows)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    const int position =
        scene->cursor < 0 ? bc_scene_row_at(scene, scene->plot.y) : scene->cursor + rows;
    bc_canvas_set_cursor(canvas, CLAMP(position, 0, bc_row_list_count(scene->rows) - 1));
}

static bool press_row_key(BcCanvas *canvas, guint keyval, uint32_t time_ms)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    int first, end;
    bc_scene_visible_rows(scene, &first, &end);

    if (keyval == GDK_KEY_Up || keyval == GDK_KEY_Down)
        move_cursor(canvas, keyval == GDK_KEY_Up ? -1 : 1);
    else if (keyval == GDK_KEY_Page_Up || keyval == GDK_KEY_Page_Down)
        move_cursor(canvas, keyval == GDK_KEY_Page_Up ? first - end : end - first);
    else if (keyval == GDK_KEY_Home || keyval == GDK_KEY_End)
        bc_canvas_set_cursor(canvas,
                             keyval == GDK_KEY_Home ? 0 : bc_row_list_count(scene->rows) - 1);
    else if (keyval == GDK_KEY_space && scene->cursor >= 0)
        bc_canvas_toggle_row(canvas, scene->cursor);
    else if ((keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter) && scene->cursor >= 0)
        bc_input_activate_row(canvas, scene->cursor, time_ms);
    else
        return false;
    return true;
}

bool bc_keys_press(BcCanvas *canvas, guint keyval, uint32_t time_ms)
{
    return press_time_key(canvas, keyval, time_ms) || press_row_key(canvas, keyval, time_ms) ||
           bc_pick_press(canvas, keyval);
}

void bc_input_activate_row(BcCanvas *canvas, int position, uint32_t time_ms)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    const BcTimelineRow *row = bc_row_list_get(scene->rows, position);
    BcSubject subject = bc_row_subject(row);
    if (subject.kind == BC_SUBJECT_ALL) {
        bc_canvas_toggle_row(canvas, position);
        return;
    }
    if (bc_subject_equal(subject, scene->subject))
        subject = (BcSubject){BC_SUBJECT_ALL, 0};
    bc_view_state_begin(bc_canvas_state(canvas), BC_GESTURE_SINGLE, time_ms);
    bc_view_state_select_subject(bc_canvas_state(canvas), subject);
}

static bool resize_chart(BcCanvas *canvas, int direction)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    const BcSubject subject = scene->cursor < 0
                                  ? (BcSubject){0}
                                  : bc_row_subject(bc_row_list_get(scene->rows, scene->cursor));
    const int chart = bc_row_list_position(scene->rows, BC_ROW_FLAME_CHART, subject.index);
    if (subject.kind != BC_SUBJECT_THREAD || chart < 0)
        return false;
    bc_canvas_resize_chart(canvas, subject.index,
                           bc_row_list_get(scene->rows, chart)->height + direction * CHART_STEP);
    return true;
}

static gboolean on_key_press(BcCanvas *canvas, GdkEventKey *event)
{
    if (event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK | GDK_SUPER_MASK))
        return GDK_EVENT_PROPAGATE;
    if (event->state & GDK_SHIFT_MASK &&
        (event->keyval == GDK_KEY_Up || event->keyval == GDK_KEY_Down))
        return resize_chart(canvas, event->keyval == GDK_KEY_Up ? -1 : 1);
    return bc_keys_press(canvas, bc_key_of(event), event->time);
}

void bc_keys_attach(BcCanvas *canvas)
{
    gtk_widget_set_can_focus(GTK_WIDGET(canvas), TRUE);
    g_signal_connect(canvas, "key-press-event", G_CALLBACK(on_key_press), NULL);
}
