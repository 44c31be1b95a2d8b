#include "gui/timeline/row-commands.h"

#define CHART_STEP_LINES 3
#define LABEL_STEP_LINES 4

static const BcTimelineRow *cursor_row(const BcScene *scene)
{
    return bc_row_list_get(scene->rows, scene->cursor);
}

static bool has_cursor(const BcScene *scene)
{
    return scene->cursor >= 0;
}

static bool has_subject(const BcScene *scene)
{
    return has_cursor(scene) && bc_row_subject(cursor_row(scene)).kind != BC_SUBJECT_ALL;
}

static bool can_fold(const BcScene *scene)
{
    return has_cursor(scene) &&
           (cursor_row(scene)->can_expand || cursor_row(scene)->kind == BC_ROW_FLAME_CHART);
}

static bool can_activate(const BcScene *scene)
{
    return has_subject(scene) || can_fold(scene);
}

static bool can_hide(const BcScene *scene)
{
    return has_cursor(scene) && cursor_row(scene)->kind != BC_ROW_ALL_CPUS;
}

static bool has_hidden(const BcScene *scene)
{
    return bc_row_list_count_hidden(scene->rows) > 0;
}

static int chart_position(const BcScene *scene)
{
    const BcSubject subject = bc_row_subject(cursor_row(scene));
    return subject.kind == BC_SUBJECT_THREAD
               ? bc_row_list_position(scene->rows, BC_ROW_FLAME_CHART, subject.index)
               : -1;
}

static bool has_chart(const BcScene *scene)
{
    return has_cursor(scene) && chart_position(scene) >= 0;
}

static void fold(BcCanvas *canvas)
{
    bc_canvas_toggle_row(canvas, bc_canvas_scene(canvas)->cursor);
}

/* Asked again, it widens the selection. A heading with nothing to select is folded. */
static void select_only(BcCanvas *canvas)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    const BcSubject subject = bc_row_subject(cursor_row(scene));
    if (subject.kind == BC_SUBJECT_ALL) {
        fold(canvas);
        return;
    }
    bc_view_state_begin(bc_canvas_state(canvas), BC_GESTURE_SINGLE, gtk_get_current_event_time());
    bc_view_state_select_subject(bc_canvas_state(canvas), bc_subject_equal(subject, scene->subject)
                                                              ? (BcSubject){BC_SUBJECT_ALL}
                                                              : subject);
}

static void select_also(BcCanvas *canvas)
{
    bc_view_state_begin(bc_canvas_state(canvas), BC_GESTURE_SINGLE, gtk_get_current_event_time());
    bc_view_state_toggle_subject(bc_canvas_state(canvas),
                                 bc_row_subject(cursor_row(bc_canvas_scene(canvas))));
}

static void pin(BcCanvas *canvas)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    bc_row_list_toggle_pin(scene->rows, scene->cursor);
    bc_canvas_follow_rows(canvas);
}

static void hide(BcCanvas *canvas)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    bc_row_list_hide(scene->rows, scene->cursor);
    bc_canvas_follow_rows(canvas);
}

static void unhide(BcCanvas *canvas)
{
    bc_row_list_unhide_all(bc_canvas_scene(canvas)->rows);
    bc_canvas_follow_rows(canvas);
}

static void expand_all(BcCanvas *canvas)
{
    bc_row_list_expand_all(bc_canvas_scene(canvas)->rows, true);
    bc_canvas_follow_rows(canvas);
}

static void collapse_all(BcCanvas *canvas)
{
    bc_row_list_expand_all(bc_canvas_scene(canvas)->rows, false);
    bc_canvas_follow_rows(canvas);
}

static void resize_chart(BcCanvas *canvas, int lines)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    const BcTimelineRow *chart = bc_row_list_get(scene->rows, chart_position(scene));
    bc_canvas_resize_chart(canvas, chart->index, chart->height + lines * scene->line_height);
}

static void grow_chart(BcCanvas *canvas)
{
    resize_chart(canvas, CHART_STEP_LINES);
}

static void shrink_chart(BcCanvas *canvas)
{
    resize_chart(canvas, -CHART_STEP_LINES);
}

static void resize_labels(BcCanvas *canvas, int lines)
{
    const BcScene *scene = bc_canvas_scene(canvas);
    bc_canvas_set_label_width(canvas, scene->plot.x + lines * scene->line_height);
}

static void widen_labels(BcCanvas *canvas)
{
    resize_labels(canvas, LABEL_STEP_LINES);
}

static void narrow_labels(BcCanvas *canvas)
{
    resize_labels(canvas, -LABEL_STEP_LINES);
}

const BcRowCommand bc_row_commands[] = {
    {"Analyse _Only This Row", GDK_KEY_Return, 0, select_only, can_activate},
    {"_Add to or Take from the Analysis", GDK_KEY_Return, GDK_CONTROL_MASK, select_also,
     has_subject},
    {"_Expand or Collapse", GDK_KEY_space, 0, fold, can_fold, true},
    {"_Pin or Unpin", GDK_KEY_p, 0, pin, has_cursor},
    {"_Hide", GDK_KEY_h, 0, hide, can_hide},
    {"_Taller Flame Chart", GDK_KEY_Down, GDK_SHIFT_MASK, grow_chart, has_chart},
    {"Shorter _Flame Chart", GDK_KEY_Up, GDK_SHIFT_MASK, shrink_chart, has_chart},
    {"Show Hidden _Rows", GDK_KEY_h, GDK_SHIFT_MASK, unhide, has_hidden, true},
    {"E_xpand All", GDK_KEY_e, 0, expand_all},
    {"_Collapse All", GDK_KEY_e, GDK_SHIFT_MASK, collapse_all},
    {"_Wider Names", GDK_KEY_l, 0, widen_labels},
    {"_Narrower Names", GDK_KEY_l, GDK_SHIFT_MASK, narrow_labels},
    {NULL},
};

bool bc_row_commands_press(BcCanvas *canvas, guint keyval, GdkModifierType modifiers)
{
    if (keyval == GDK_KEY_KP_Enter)
        keyval = GDK_KEY_Return;
    for (const BcRowCommand *command = bc_row_commands; command->label; command++) {
        if (command->keyval != keyval || command->modifiers != modifiers)
            continue;
        if (!command->applies || command->applies(bc_canvas_scene(canvas)))
            command->run(canvas);
        return true;
    }
    return false;
}
