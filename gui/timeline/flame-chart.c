#include "gui/timeline/flame-chart.h"

#include "gui/timeline/flame-chart-picture.h"
#include "gui/timeline/grain-loader.h"
#include "gui/timeline/raster.h"

#define NOTE_INDENT 56
#define N_NOTES 4
#define FEWEST_LEVELS 4

typedef struct {
    BcGrainLoader loader;
    cairo_surface_t *image;
    BcChartLook look;
    bool is_cut;
    bool is_fitted; /* its row has been given the height that it needs */
    bool is_seen;
} Chart;

struct BcFlameCharts {
    BcCanvas *canvas;
    GHashTable *charts; /* by thread */
    BcMatches *matches; /* kept, so that no later search can have its address */
    guint fitting;
};

static void *compute(BcReport *report, BcGrainQuery query, BcGrains grains, BcProgress *progress)
{
    return bc_stack_chart_new(report, query.thread, grains, progress);
}

static void drop_data(Chart *chart)
{
    bc_grain_loader_clear(&chart->loader);
    g_clear_pointer(&chart->image, cairo_surface_destroy);
}

static void chart_free(void *chart)
{
    drop_data(chart);
    g_free(chart);
}

static Chart *chart_of(BcFlameCharts *self, uint32_t thread)
{
    static const BcGrainType type = {compute, (GDestroyNotify)bc_stack_chart_free};
    Chart *chart = g_hash_table_lookup(self->charts, GUINT_TO_POINTER(thread));
    if (!chart) {
        chart = g_new0(Chart, 1);
        chart->loader = (BcGrainLoader){&type, {thread}, GTK_WIDGET(self->canvas)};
        g_hash_table_insert(self->charts, GUINT_TO_POINTER(thread), chart);
    }
    return chart;
}

BcFlameCharts *bc_flame_charts_new(BcCanvas *canvas)
{
    BcFlameCharts *self = g_new(BcFlameCharts, 1);
    *self = (BcFlameCharts){canvas, g_hash_table_new_full(NULL, NULL, NULL, chart_free)};
    return self;
}

void bc_flame_charts_free(BcFlameCharts *self)
{
    g_clear_handle_id(&self->fitting, g_source_remove);
    g_clear_pointer(&self->matches, bc_matches_unref);
    g_hash_table_unref(self->charts);
    g_free(self);
}

static int level_height(const BcScene *scene)
{
    return scene->line_height + 1;
}

/* Where the row's name would be, says how to read it. */
static void draw_notes(const Chart *chart, const BcScene *scene, cairo_t *cr, GdkRectangle row,
                       bool is_ready)
{
    const int64_t column_ns = bc_span_length_ns(scene->view) / bc_scene_columns(scene).count;
    const int64_t period_ns = BC_NS_PER_S / MAX(bc_report_info(scene->report)->sample_hz, 1);
    g_autofree char *poll =
        g_strdup_printf("One stack per %s", bc_quantity_duration(MAX(column_ns, period_ns)).text);
    g_autofree char *progress = bc_grain_loader_describe(&chart->loader, "Reading stacks");
    const bool has_samples = bc_report_info(scene->report)->sample_hz;
    const char *notes[N_NOTES] = {
        !is_ready     ? progress
        : has_samples ? poll
                      : "No samples recorded",
        bc_report_info(scene->report)->has_switches ? "Hatched: waiting" : "No waits recorded",
        "Pale: between stacks",
        chart->is_cut ? "Shift+↓ shows deeper" : "",
    };
    const int height = level_height(scene);
    for (int i = 0; i < N_NOTES && (i + 1) * height <= row.height; i++)
        bc_scene_draw_text(scene, cr, notes[i], BC_INK_DIM_TEXT,
                           (GdkRectangle){NOTE_INDENT, row.y + BC_CHART_MARGIN + i * height,
                                          scene->plot.x - NOTE_INDENT - BC_CHART_MARGIN, height});
}

/* Not while painting, as it moves the rows. */
static gboolean fit_rows(void *data)
{
    BcFlameCharts *self = data;
    const BcScene *scene = bc_canvas_scene(self->canvas);
    const int height = level_height(scene);
    const int most = MAX(scene->plot.height * 3 / 5 / height, FEWEST_LEVELS);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, self->charts);
    for (Chart *chart; g_hash_table_iter_next(&iter, NULL, (void **)&chart);) {
        if (chart->is_fitted || !chart->loader.result)
            continue;
        const int depth = (int)bc_stack_chart_usual_depth(chart->loader.result) + 1;
        chart->is_fitted = true;
        bc_canvas_resize_chart(self->canvas, chart->loader.query.thread,
                               CLAMP(depth, FEWEST_LEVELS, most) * height + 2 * BC_CHART_MARGIN +
                                   1);
    }
    self->fitting = 0;
    return G_SOURCE_REMOVE;
}

static void paint_row(BcFlameCharts *self, cairo_t *cr, const BcTimelineRow *row)
{
    const BcScene *scene = bc_canvas_scene(self->canvas);
    const GdkRectangle whole = {0, bc_scene_row_y(scene, row), scene->plot.x + scene->plot.width,
                                row->height - 1};
    const GdkRectangle room = bc_scene_room_of(scene, row);
    GdkRectangle seen;
    if (!gdk_rectangle_intersect(&whole, &room, &seen))
        return;
    Chart *chart = chart_of(self, row->index);
    const bool is_ready = bc_grain_loader_follow(&chart->loader, scene);
    chart->is_seen = true;
    if (chart->loader.result && !chart->is_fitted && !self->fitting)
        self->fitting = g_idle_add(fit_rows, self);

    const int height = level_height(scene);
    const BcChartLook look = {
        scene->view,
        self->matches,
        chart->loader.version,
        seen.width,
        scene->scale,
        height,
        MAX(whole.height - 2 * BC_CHART_MARGIN, 0) / height,
        seen.y - whole.y,
        seen.height,
        scene->palette.rgb[BC_INK_BACKGROUND],
    };
    if (chart->loader.result && (!chart->image || memcmp(&look, &chart->look, sizeof look) != 0)) {
        chart->look = look;
        bc_raster_fit(&chart->image, cr, look.width, look.height, look.scale);
        chart->is_cut = bc_chart_picture_paint(chart->image, chart->loader.result, scene, &look);
    }

    cairo_save(cr);
    cairo_rectangle(cr, 0, seen.y, whole.width, seen.height);
    cairo_clip(cr);
    if (chart->image) {
        cairo_set_source_surface(cr, chart->image, seen.x, seen.y);
        gdk_cairo_rectangle(cr, &seen);
        cairo_fill(cr);
    }
    draw_notes(chart, scene, cr, whole, is_ready);
    cairo_restore(cr);
}

static void drop_if_unseen(void *thread, void *data, void *unused)
{
    Chart *chart = data;
    if (!chart->is_seen)
        drop_data(chart);
    chart->is_seen = false;
}

void bc_flame_charts_paint(BcFlameCharts *self, cairo_t *cr)
{
    const BcScene *scene = bc_canvas_scene(self->canvas);
    BcMatches *matches = bc_view_state_matches(bc_canvas_state(self->canvas));
    G_GNUC_UNUSED g_autoptr(BcMatches) old = self->matches;
    self->matches = matches ? bc_matches_ref(matches) : NULL;

    const BcTimelineRow *row;
    for (int i = 0; (row = bc_scene_row_in_sight(scene, i)); i++) {
        if (row->kind == BC_ROW_FLAME_CHART)
            paint_row(self, cr, row);
    }
    g_hash_table_foreach(self->charts, drop_if_unseen, NULL);
}

void bc_flame_charts_redraw_notes(BcFlameCharts *self)
{
    const BcScene *scene = bc_canvas_scene(self->canvas);
    const BcTimelineRow *row;
    for (int i = 0; (row = bc_scene_row_in_sight(scene, i)); i++) {
        if (row->kind == BC_ROW_FLAME_CHART)
            gtk_widget_queue_draw_area(GTK_WIDGET(self->canvas), 0, bc_scene_row_y(scene, row),
                                       scene->plot.x,
                                       N_NOTES * level_height(scene) + BC_CHART_MARGIN);
    }
}

static gboolean is_loading(void *thread, void *chart, void *unused)
{
    return ((Chart *)chart)->loader.job != NULL;
}

bool bc_flame_charts_are_settled(const BcFlameCharts *self)
{
    return !self->fitting && !g_hash_table_find(self->charts, is_loading, NULL);
}

/* Under the pointer */

static const BcChartPiece *piece_at(BcFlameCharts *self, int x, int y, const BcTimelineRow **row)
{
    const BcScene *scene = bc_canvas_scene(self->canvas);
    const int position = bc_scene_row_at(scene, y);
    if (position < 0 || x < scene->plot.x)
        return NULL;
    *row = bc_row_list_get(scene->rows, position);
    const BcStackChart *chart =
        (*row)->kind == BC_ROW_FLAME_CHART ? chart_of(self, (*row)->index)->loader.result : NULL;
    return chart ? bc_chart_piece_in_column(chart, bc_scene_columns(scene),
                                            (x - scene->plot.x) * scene->scale)
                 : NULL;
}

BcPick bc_flame_charts_pick_at(BcFlameCharts *self, int x, int y)
{
    const BcTimelineRow *row;
    const BcChartPiece *piece = piece_at(self, x, y, &row);
    if (!piece)
        return (BcPick){0};
    if (!piece->is_wait)
        return (BcPick){BC_PICK_SAMPLE, row->index, piece->sample_ns};
    const int64_t time_ns = bc_scene_time_at(bc_canvas_scene(self->canvas), x);
    return (BcPick){BC_PICK_STAY, row->index,
                    CLAMP(time_ns, piece->span.start_ns, piece->span.end_ns - 1)};
}

char *bc_flame_charts_explain(BcFlameCharts *self, int x, int y)
{
    const BcScene *scene = bc_canvas_scene(self->canvas);
    const BcTimelineRow *row;
    const BcChartPiece *piece = piece_at(self, x, y, &row);
    if (!piece)
        return NULL;
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    bc_chart_piece_functions(piece, scene->report, functions);
    const guint level =
        MAX(y - bc_scene_row_y(scene, row) - BC_CHART_MARGIN, 0) / level_height(scene);
    if (level >= functions->len)
        return NULL;

    const BcFunction function = bc_chart_function(scene, g_array_index(functions, uint32_t, level));
    const BcSpan loaded = bc_grains_span(chart_of(self, row->index)->loader.grains);
    const bool is_whole =
        piece->span.start_ns > loaded.start_ns && piece->span.end_ns < loaded.end_ns;
    const int64_t column_ns = bc_span_length_ns(scene->view) / bc_scene_columns(scene).count;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n", function.name, function.module);
    if (piece->is_wait)
        g_string_append_printf(text, "Waiting for %s%s", is_whole ? "" : "at least ",
                               bc_quantity_duration(bc_span_length_ns(piece->span)).text);
    else
        g_string_append_printf(text, "Running when sampled at %s",
                               bc_scene_format_time(scene, piece->sample_ns).text);
    if (bc_span_length_ns(piece->span) < column_ns)
        g_string_append_printf(text, "\nOne stack stands for this %s: zoom in for the others",
                               bc_quantity_duration(column_ns).text);
    return g_string_free(text, FALSE);
}
