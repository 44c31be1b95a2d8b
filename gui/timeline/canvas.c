#include "gui/timeline/canvas.h"

#include "gui/base/job.h"
#include "gui/base/widgets.h"
#include "gui/timeline/flame-chart.h"
#include "gui/timeline/labels.h"
#include "gui/timeline/match-marks.h"
#include "gui/timeline/pick.h"
#include "gui/timeline/plot.h"
#include "gui/timeline/ruler.h"
#include "gui/timeline/tooltip.h"

/* The labels' width, in heights of a line. Many processes are told apart by their commands. */
#define LABEL_LINES 15
#define WIDE_LABEL_LINES 26
#define FEWEST_LABEL_LINES 8

#define RULER_PADDING 11

/* Pinned rows beyond this share of the height scroll like the rest. */
#define MOST_FIXED 0.7

struct _BcCanvas {
    GtkDrawingArea parent;
    BcViewState *state;
    GtkAdjustment *scroll;
    BcScene scene;
    int label_width;          /* 0 until the user chooses one */
    BcTimelineRow cursor_row; /* only to find it again */
    bool previewing;
    BcPlot plot;
    BcUsageStrip *usage;
    BcFlameCharts *charts;
    BcMatchMarks *match_marks;
    BcPicker *picker;
    BcJob *load;
    BcColumns loaded; /* what the latest load was for */
};

G_DEFINE_TYPE(BcCanvas, bc_canvas, GTK_TYPE_DRAWING_AREA)

static guint laid_out, sorted, labels_resized;

/* The labels are left as they are. */
static void redraw_times(BcCanvas *self)
{
    const GdkRectangle plot = self->scene.plot;
    gtk_widget_queue_draw_area(GTK_WIDGET(self), plot.x, 0, plot.width, plot.y + plot.height);
}

static void invalidate_plot(void *canvas)
{
    BcCanvas *self = canvas;
    self->plot.is_painted = false;
    redraw_times(self);
}

/* Loading detail */

typedef struct {
    BcReport *report;
    BcColumns columns;
} Load;

static void load_run(void *data, BcProgress *progress)
{
    Load *load = data;
    bc_timeline_load(load->report, load->columns, progress);
}

static void load_done(void *data, void *owner)
{
    BcCanvas *self = owner;
    self->load = NULL;
    bc_mark_store_outdate(self->plot.marks);
    invalidate_plot(self);
}

static void load_free(void *data)
{
    Load *load = data;
    bc_report_unref(load->report);
    g_free(load);
}

/* One load runs at a time; the painting that follows it starts the next, if the view has moved. */
static void load_detail(BcCanvas *self)
{
    static const BcJobType type = {load_run, load_done, load_free};
    const BcColumns columns = bc_scene_columns(&self->scene);
    const BcSpan view = columns.span, loaded = self->loaded.span;

    if (!bc_span_length_ns(bc_span_clip(view, loaded)))
        g_clear_pointer(&self->load, bc_job_cancel);
    const bool tried = bc_span_equal(view, loaded) && columns.count == self->loaded.count;
    if (self->load || tried)
        return;

    self->loaded = columns;
    if (bc_timeline_wants_load(self->scene.report, columns)) {
        Load *load = g_new(Load, 1);
        *load = (Load){bc_report_ref(self->scene.report), columns};
        self->load = bc_job_start(&type, load, self);
    }
}

/* Keeping the scene current */

static int choose_label_width(const BcCanvas *self, int width)
{
    const int line = self->scene.line_height;
    const bool has_many =
        bc_row_list_tree(self->scene.rows)->root.totals.n_processes > BC_FEW_PROCESSES;
    if (self->label_width)
        return MIN(MAX(self->label_width, FEWEST_LABEL_LINES * line), width * 3 / 4);
    return MIN(CLAMP(width * 3 / 10, LABEL_LINES * line,
                     (has_many ? WIDE_LABEL_LINES : LABEL_LINES) * line),
               width / 2);
}

static int measure_fixed_rows(const BcScene *scene)
{
    int height = 0;
    for (int i = 0; i < bc_row_list_count(scene->rows); i++) {
        const BcTimelineRow *row = bc_row_list_get(scene->rows, i);
        if (!row->is_pinned || height + row->height > MOST_FIXED * scene->plot.height)
            break;
        height += row->height;
    }
    return height;
}

static void lay_out(BcCanvas *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    const int width = gtk_widget_get_allocated_width(widget);
    GdkRectangle *plot = &self->scene.plot;
    plot->x = choose_label_width(self, width);
    plot->y = self->scene.line_height + RULER_PADDING;
    plot->width = MAX(width - plot->x, 1);
    plot->height = MAX(gtk_widget_get_allocated_height(widget) - plot->y, 1);
    self->scene.scale = gtk_widget_get_scale_factor(widget);
    self->scene.fixed_height = measure_fixed_rows(&self->scene);

    const int upper = MAX(bc_row_list_height(self->scene.rows), plot->height);
    self->scene.scroll_y = MIN(self->scene.scroll_y, upper - plot->height);
    gtk_adjustment_configure(self->scroll, self->scene.scroll_y, 0, upper,
                             4.0 * self->scene.line_height, 0.9 * plot->height, plot->height);
    self->plot.is_painted = false;
    gtk_widget_queue_draw(widget);
    g_signal_emit(self, laid_out, 0);
}

static void announce_usage(void *canvas)
{
    g_signal_emit(canvas, laid_out, 0);
}

static void read_theme(BcCanvas *self)
{
    BcScene *scene = &self->scene;
    scene->palette = bc_palette_of(GTK_WIDGET(self));
    g_clear_object(&scene->text);
    scene->text = gtk_widget_create_pango_layout(GTK_WIDGET(self), "Xg");
    pango_layout_set_ellipsize(scene->text, PANGO_ELLIPSIZE_END);
    pango_layout_set_single_paragraph_mode(scene->text, TRUE);
    pango_layout_set_auto_dir(scene->text, FALSE);
    pango_layout_get_pixel_size(scene->text, NULL, &self->scene.line_height);
    g_clear_pointer(&scene->lines, bc_text_cache_free);
    scene->lines = bc_text_cache_new(scene->text);
    bc_row_list_set_line_height(scene->rows, self->scene.line_height);
    lay_out(self);
}

static void follow_view(BcCanvas *self)
{
    self->scene.view = bc_view_state_view(self->state);
    invalidate_plot(self);
    bc_flame_charts_redraw_notes(self->charts);
}

static void follow_selection(BcCanvas *self)
{
    if (!self->previewing)
        self->scene.range = bc_view_state_range(self->state);
    self->scene.subject = bc_view_state_subject(self->state);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void follow_scroll(BcCanvas *self)
{
    self->scene.scroll_y = (int)gtk_adjustment_get_value(self->scroll);
    self->plot.is_painted = false;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void reveal_pick(BcCanvas *self)
{
    const BcPick pick = bc_view_state_pick(self->state);
    if (pick.kind != BC_PICK_NONE)
        bc_canvas_reveal_thread(self, pick.thread);
}

/* GtkWidget */

static gboolean draw(GtkWidget *widget, cairo_t *cr)
{
    BcCanvas *self = BC_CANVAS(widget);
    const BcScene *scene = &self->scene;
    self->scene.shows_focus = gtk_widget_has_visible_focus(widget);

    /* The display can fill the backgrounds under the canvas while its rows are decided. */
    gdk_display_flush(gtk_widget_get_display(widget));

    /* First, so that a window which another worker decodes meanwhile is not missed by both. */
    load_detail(self);
    bc_plot_paint(&self->plot, scene, cr);
    bc_labels_paint(scene, cr);
    bc_flame_charts_paint(self->charts, cr);
    bc_match_marks_paint(self->match_marks, cr);
    bc_picker_paint(self->picker, cr);
    bc_ruler_paint(scene, cr);
    if (scene->shows_focus && scene->cursor < 0)
        gtk_render_focus(gtk_widget_get_style_context(widget), cr, 0, scene->plot.y, scene->plot.x,
                         scene->plot.height);
    return GDK_EVENT_PROPAGATE;
}

static void size_allocate(GtkWidget *widget, GtkAllocation *allocation)
{
    GTK_WIDGET_CLASS(bc_canvas_parent_class)->size_allocate(widget, allocation);
    lay_out(BC_CANVAS(widget));
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                              GtkTooltip *tooltip)
{
    BcCanvas *self = BC_CANVAS(widget);
    if (by_keyboard || self->previewing)
        return FALSE;
    g_autofree char *text =
        bc_flame_charts_explain(self->charts, x, y) ?: bc_tooltip_at(&self->scene, x, y);
    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

static void destroy(GtkWidget *widget)
{
    g_clear_pointer(&BC_CANVAS(widget)->load, bc_job_cancel);
    g_clear_pointer(&BC_CANVAS(widget)->usage, bc_usage_strip_free);
    bc_plot_clear(&BC_CANVAS(widget)->plot);
    g_clear_pointer(&BC_CANVAS(widget)->charts, bc_flame_charts_free);
    g_clear_pointer(&BC_CANVAS(widget)->match_marks, bc_match_marks_free);
    g_clear_pointer(&BC_CANVAS(widget)->picker, bc_picker_free);
    GTK_WIDGET_CLASS(bc_canvas_parent_class)->destroy(widget);
}

static void finalize(GObject *object)
{
    BcCanvas *self = BC_CANVAS(object);
    g_object_unref(self->scene.bookmarks);
    bc_text_cache_free(self->scene.lines);
    g_object_unref(self->scene.text);
    bc_row_list_free(self->scene.rows);
    bc_report_unref(self->scene.report);
    g_object_unref(self->scroll);
    g_object_unref(self->state);
    G_OBJECT_CLASS(bc_canvas_parent_class)->finalize(object);
}

static guint new_signal(const char *name)
{
    return g_signal_new(name, BC_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                        0);
}

static void bc_canvas_class_init(BcCanvasClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->draw = draw;
    widget_class->size_allocate = size_allocate;
    widget_class->query_tooltip = query_tooltip;
    widget_class->destroy = destroy;
    G_OBJECT_CLASS(class)->finalize = finalize;
    laid_out = new_signal("laid-out");
    sorted = new_signal("sorted");
    labels_resized = new_signal("labels-resized");
}

static void bc_canvas_init(BcCanvas *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    self->scroll = g_object_ref_sink(gtk_adjustment_new(0, 0, 0, 0, 0, 0));
    self->scene.cursor = self->scene.pointer_x = -1;
    gtk_widget_set_size_request(widget, 320, 80);
    gtk_widget_set_has_tooltip(widget, TRUE);
    bc_widget_add_class(widget, "timeline");
    bc_widget_set_accessible_name(widget, "Timeline");
}

GtkWidget *bc_canvas_new(BcReport *report, BcViewState *state)
{
    BcCanvas *self = g_object_new(BC_TYPE_CANVAS, NULL);
    self->state = g_object_ref(state);
    self->scene.report = bc_report_ref(report);
    self->scene.rows = bc_row_list_new(report, 0);
    self->scene.bookmarks = bc_bookmarks_new(report);
    self->usage = bc_usage_strip_new(report, bc_view_state_limits(state), announce_usage, self);
    self->plot.marks = bc_mark_store_new(report, invalidate_plot, self);
    self->charts = bc_flame_charts_new(self);
    self->match_marks = bc_match_marks_new(self);
    self->picker = bc_picker_new(self);
    read_theme(self);
    follow_view(self);
    follow_selection(self);

    g_signal_connect(self, "style-updated", G_CALLBACK(read_theme), NULL);
    g_signal_connect(self, "notify::scale-factor", G_CALLBACK(lay_out), NULL);
    g_signal_connect_object(state, "view-changed", G_CALLBACK(follow_view), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(state, "selection-changed", G_CALLBACK(follow_selection), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(state, "pick-revealed", G_CALLBACK(reveal_pick), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(self->scene.bookmarks, "changed", G_CALLBACK(redraw_times), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(self->scroll, "value-changed", G_CALLBACK(follow_scroll), self,
                            G_CONNECT_SWAPPED);
    return GTK_WIDGET(self);
}

const BcScene *bc_canvas_scene(BcCanvas *self)
{
    return &self->scene;
}

BcViewState *bc_canvas_state(BcCanvas *self)
{
    return self->state;
}

BcFlameCharts *bc_canvas_flame_charts(BcCanvas *self)
{
    return self->charts;
}

BcUsageStrip *bc_canvas_usage(BcCanvas *self)
{
    return self->usage;
}

GtkAdjustment *bc_canvas_scroll(BcCanvas *self)
{
    return self->scroll;
}

void bc_canvas_follow_rows(BcCanvas *self)
{
    BcScene *scene = &self->scene;
    if (scene->cursor >= 0) {
        const int found =
            bc_row_list_position(scene->rows, self->cursor_row.kind, self->cursor_row.index);
        scene->cursor = found >= 0 ? found : MIN(scene->cursor, bc_row_list_count(scene->rows) - 1);
        self->cursor_row = *bc_row_list_get(scene->rows, scene->cursor);
    }
    lay_out(self);
}

void bc_canvas_set_label_width(BcCanvas *self, int width)
{
    self->label_width = MAX(width, 1);
    lay_out(self);
    g_signal_emit(self, labels_resized, 0);
}

void bc_canvas_arrange(BcCanvas *self, BcRowSort sort, bool is_flat)
{
    const bool is_new_order = sort != bc_row_list_tree(self->scene.rows)->sort;
    bc_row_list_arrange(self->scene.rows, sort, is_flat);
    bc_canvas_follow_rows(self);
    gtk_adjustment_set_value(self->scroll, 0);
    if (is_new_order)
        g_signal_emit(self, sorted, 0);
}

void bc_canvas_toggle_row(BcCanvas *self, int position)
{
    position -= bc_row_list_get(self->scene.rows, position)->kind == BC_ROW_FLAME_CHART;
    bc_row_list_toggle(self->scene.rows, position);
    if (self->scene.cursor >= 0) {
        self->scene.cursor = position;
        self->cursor_row = *bc_row_list_get(self->scene.rows, position);
    }
    lay_out(self);
}

void bc_canvas_resize_chart(BcCanvas *self, uint32_t thread, int height)
{
    bc_row_list_resize_chart(self->scene.rows, thread, height);
    bc_canvas_follow_rows(self);
}

int bc_canvas_reveal_thread(BcCanvas *self, uint32_t thread)
{
    const int position = bc_row_list_reveal(self->scene.rows, thread);
    bc_canvas_follow_rows(self);
    if (position >= 0)
        bc_canvas_set_cursor(self, position);
    return position;
}

void bc_canvas_set_cursor(BcCanvas *self, int position)
{
    self->scene.cursor = position;
    gtk_widget_queue_draw(GTK_WIDGET(self));
    if (position < 0)
        return;

    const BcTimelineRow *row = bc_row_list_get(self->scene.rows, position);
    self->cursor_row = *row;
    if (row->top >= self->scene.fixed_height)
        gtk_adjustment_clamp_page(self->scroll, row->top - self->scene.fixed_height,
                                  row->top + row->height);
    g_autofree char *text = bc_tooltip_at(&self->scene, 0, bc_scene_row_y(&self->scene, row));
    atk_object_set_description(gtk_widget_get_accessible(GTK_WIDGET(self)), text ? text : "");
}

void bc_canvas_set_pointer(BcCanvas *self, int x)
{
    if (self->scene.pointer_x != x)
        redraw_times(self);
    self->scene.pointer_x = x;
}

void bc_canvas_preview_range(BcCanvas *self, const BcSpan *range)
{
    self->previewing = range != NULL;
    if (range)
        self->scene.range = *range;
    follow_selection(self);
}

bool bc_canvas_is_settled(BcCanvas *self)
{
    return self->plot.is_painted && !self->load && bc_mark_store_is_current(self->plot.marks) &&
           bc_usage_strip_is_measured(self->usage) && bc_flame_charts_are_settled(self->charts) &&
           bc_match_marks_are_settled(self->match_marks) && bc_picker_is_settled(self->picker);
}
