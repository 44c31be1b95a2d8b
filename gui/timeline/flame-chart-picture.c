#include "gui/timeline/flame-chart-picture.h"

#include "gui/timeline/raster.h"

#define TEXT_PADDING 3
#define NARROWEST_LABEL 30
#define NARROWEST_EDGED 4
#define MAX_LABELS 120 /* text is most of a chart's cost */

BcFunction bc_chart_function(const BcScene *scene, uint32_t function)
{
    size_t count;
    if (function == BC_NO_INDEX)
        return (BcFunction){"[no stack was recorded]", "", BC_MODULE_UNKNOWN};
    return bc_report_functions(scene->report, &count)[function];
}

static BcInk ink_of(const BcScene *scene, const BcChartLook *look, uint32_t function)
{
    return bc_matches_has_function(look->matches, function)
               ? BC_INK_MATCH
               : bc_ink_of_frame(bc_chart_function(scene, function).kind);
}

static uint32_t faded(uint32_t rgb, uint32_t background)
{
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8)
        mixed |= ((rgb >> shift & 0xff) + 2 * (background >> shift & 0xff)) / 3 << shift;
    return mixed;
}

/* A match stays strong, as its label could not be read otherwise. */
static BcPalette pale_palette(const BcPalette *palette)
{
    BcPalette pale = *palette;
    for (BcModuleKind kind = 0; kind < BC_N_MODULE_KINDS; kind++) {
        const BcInk ink = bc_ink_of_frame(kind);
        pale.rgb[ink] = faded(palette->rgb[ink], palette->rgb[BC_INK_BACKGROUND]);
    }
    return pale;
}

static void put_in_level(const BcRaster *raster, const BcChartLook *look, int level, BcMark mark)
{
    mark.bottom = mark.bottom ?: (look->level_height - 1) * look->scale;
    bc_raster_put(raster, mark,
                  (BC_CHART_MARGIN - look->top + level * look->level_height) * look->scale);
}

static void put_frames(const BcScene *scene, const BcChartLook *look, const BcChartFrames *all,
                       cairo_surface_t *image)
{
    const BcPalette pale_inks = pale_palette(&scene->palette);
    const BcRaster raster = bc_raster_begin(image, &scene->palette, look->scale);
    const BcRaster pale = bc_raster_begin(image, &pale_inks, look->scale);
    bc_raster_put(&raster, (BcMark){0, raster.width_px, 0, raster.height_px, BC_INK_BACKGROUND}, 0);

    for (guint i = 0; i < all->frames->len; i++) {
        const BcChartFrame *frame = &g_array_index(all->frames, BcChartFrame, i);
        put_in_level(
            &pale, look, frame->level,
            (BcMark){frame->left, frame->right, .ink = ink_of(scene, look, frame->function)});
    }
    for (guint i = 0; i < all->parts->len; i++) {
        const BcChartFrame *part = &g_array_index(all->parts, BcChartFrame, i);
        put_in_level(&raster, look, part->level,
                     (BcMark){part->left, part->right, .ink = ink_of(scene, look, part->function),
                              .hatched = part->is_wait});
    }
    for (guint i = 0; i < all->frames->len; i++) {
        const BcChartFrame *frame = &g_array_index(all->frames, BcChartFrame, i);
        if (frame->right - frame->left >= NARROWEST_EDGED * look->scale)
            put_in_level(
                &raster, look, frame->level,
                (BcMark){frame->right - look->scale, frame->right, .ink = BC_INK_BACKGROUND});
    }
    for (guint i = 0; i < all->cut->len; i++) {
        const BcChartFrame *cut = &g_array_index(all->cut, BcChartFrame, i);
        put_in_level(&raster, look, look->n_levels,
                     (BcMark){cut->left, cut->right, 0, look->scale, BC_INK_DIM_TEXT});
    }
    bc_raster_end(&raster);
}

static int widest_first(const void *a, const void *b)
{
    const BcChartFrame *left = a;
    const BcChartFrame *right = b;
    return (right->right - right->left) - (left->right - left->left);
}

static void draw_labels(const BcScene *scene, const BcChartLook *look, const GArray *frames,
                        cairo_surface_t *image)
{
    g_autoptr(GArray) wide = g_array_new(FALSE, FALSE, sizeof(BcChartFrame));
    for (guint i = 0; i < frames->len; i++) {
        const BcChartFrame *frame = &g_array_index(frames, BcChartFrame, i);
        const int y = BC_CHART_MARGIN + frame->level * look->level_height - look->top;
        if (frame->right - frame->left >= NARROWEST_LABEL * look->scale &&
            y > -look->level_height && y < look->height)
            g_array_append_vals(wide, frame, 1);
    }
    g_array_sort(wide, widest_first);

    cairo_t *cr = cairo_create(image);
    for (guint i = 0; i < MIN(wide->len, MAX_LABELS); i++) {
        const BcChartFrame *frame = &g_array_index(wide, BcChartFrame, i);
        const GdkRectangle box = {frame->left / look->scale + TEXT_PADDING,
                                  BC_CHART_MARGIN + frame->level * look->level_height - look->top,
                                  (frame->right - frame->left) / look->scale - 2 * TEXT_PADDING,
                                  look->level_height - 1};
        const bool is_match = bc_matches_has_function(look->matches, frame->function);
        bc_scene_draw_text(scene, cr, bc_chart_function(scene, frame->function).name,
                           is_match ? BC_INK_ON_MATCH : BC_INK_ON_FRAME, box);
    }
    cairo_destroy(cr);
}

bool bc_chart_picture_paint(cairo_surface_t *image, const BcStackChart *chart, const BcScene *scene,
                            const BcChartLook *look)
{
    g_auto(BcChartFrames) frames =
        bc_chart_frames_decide(chart, scene->report, bc_scene_columns(scene), look->n_levels);
    put_frames(scene, look, &frames, image);
    draw_labels(scene, look, frames.frames, image);
    return frames.cut->len > 0;
}
