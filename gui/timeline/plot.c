#include "gui/timeline/plot.h"

#include "gui/state/subject.h"
#include "gui/timeline/raster.h"

#define CAPTION_PADDING 4

static void put_background(const BcScene *scene, const BcRaster *raster, const BcTimelineRow *row,
                           int top_px)
{
    const int scale = scene->scale, height_px = row->height * scale;
    const BcInk ink = row->is_heading ? BC_INK_PANEL : BC_INK_BACKGROUND;
    bc_raster_put(raster, (BcMark){0, raster->width_px, 0, height_px, ink}, top_px);
    bc_raster_put(raster, (BcMark){0, raster->width_px, height_px - scale, height_px, BC_INK_GRID},
                  top_px);

    const BcTicks ticks = bc_scene_ticks(scene);
    for (int64_t ns = ticks.first_ns; ns < scene->view.end_ns; ns += ticks.step_ns) {
        const int x = (bc_scene_x_of(scene, ns) - scene->plot.x) * scale;
        bc_raster_put(raster, (BcMark){x, x + 1, 0, height_px, BC_INK_GRID}, top_px);
    }
}

static void draw_captions(const BcScene *scene, cairo_surface_t *image, const BcTimelineRow *row,
                          const GArray *captions)
{
    cairo_t *cr = cairo_create(image);
    for (guint i = 0; i < captions->len; i++) {
        const BcCaption *caption = &g_array_index(captions, BcCaption, i);
        const GdkRectangle box = {
            .x = caption->left / scene->scale + CAPTION_PADDING,
            .y = row->top - scene->scroll_y,
            .width = (caption->right - caption->left) / scene->scale - 2 * CAPTION_PADDING,
            .height = row->height - 1,
        };
        bc_scene_draw_text(scene, cr, bc_thread_at(scene->report, caption->thread)->name,
                           BC_INK_ON_PROCESS, box);
    }
    cairo_destroy(cr);
}

static void paint_row(const BcScene *scene, cairo_surface_t *image, const BcTimelineRow *row,
                      const BcMarks *marks)
{
    const int top_px = (row->top - scene->scroll_y) * scene->scale;
    const BcRaster raster = bc_raster_begin(image, &scene->palette, scene->scale);
    put_background(scene, &raster, row, top_px);
    for (guint i = 0; i < marks->marks->len; i++)
        bc_raster_put(&raster, g_array_index(marks->marks, BcMark, i), top_px);
    bc_raster_end(&raster);

    if (marks->captions->len)
        draw_captions(scene, image, row, marks->captions);
}

static bool holds_whole(const BcPlot *self, const BcScene *scene, const BcTimelineRow *row)
{
    return self->image && row->top >= self->scroll_y &&
           row->top + row->height <= self->scroll_y + scene->plot.height;
}

static cairo_surface_t *render(const BcPlot *old, const BcScene *scene)
{
    const int scale = scene->scale;
    cairo_surface_t *image = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, scene->plot.width * scale, scene->plot.height * scale);
    cairo_surface_set_device_scale(image, scale, scale);

    cairo_t *cr = cairo_create(image);
    bc_palette_use(&scene->palette, cr, BC_INK_BACKGROUND, 1);
    cairo_paint(cr);
    if (old->image) {
        cairo_set_source_surface(cr, old->image, 0, old->scroll_y - scene->scroll_y);
        cairo_paint(cr);
    }
    cairo_destroy(cr);

    int first, end;
    bc_scene_visible_rows(scene, &first, &end);
    g_autoptr(BcMarks) marks = bc_marks_new(scene->report, bc_scene_columns(scene), scale);
    for (int i = first; i < end; i++) {
        const BcTimelineRow *row = bc_row_list_get(scene->rows, i);
        if (holds_whole(old, scene, row))
            continue;
        bc_marks_decide(marks, row);
        paint_row(scene, image, row, marks);
    }
    return image;
}

void bc_plot_clear(BcPlot *self)
{
    g_clear_pointer(&self->image, cairo_surface_destroy);
}

void bc_plot_paint(BcPlot *self, const BcScene *scene, cairo_t *cr)
{
    if (!self->image || self->scroll_y != scene->scroll_y) {
        cairo_surface_t *image = render(self, scene);
        bc_plot_clear(self);
        *self = (BcPlot){image, scene->scroll_y};
    }
    cairo_set_source_surface(cr, self->image, scene->plot.x, scene->plot.y);
    gdk_cairo_rectangle(cr, &scene->plot);
    cairo_fill(cr);
}
