#include "gui/timeline/ruler.h"

#define PADDING 5
#define MINOR_TICK 4

/* A label that stands out from the ruler. Tick labels that it would cover are left out. */
typedef struct {
    BcQuantity text;
    GdkRectangle box;
} Badge;

static Badge length_badge(const BcScene *scene, int centre_x)
{
    BcQuantity text;
    g_snprintf(text.text, sizeof text.text, "↔ %s",
               bc_quantity_duration(bc_span_length_ns(scene->range)).text);
    const GdkRectangle plot = scene->plot;
    const int width = bc_scene_text_width(scene, text.text) + 2 * PADDING;
    const int x = MAX(MIN(centre_x - width / 2, plot.x + plot.width - width), plot.x);
    return (Badge){text, {x, 2, width, plot.y - 2 - MINOR_TICK - 1}};
}

static void draw_badge(const BcScene *scene, cairo_t *cr, const Badge *badge)
{
    const GdkRectangle box = badge->box;
    const double radius = 4;
    const double xs[] = {box.x + box.width - radius, box.x + radius};
    const double ys[] = {box.y + box.height - radius, box.y + radius};
    cairo_new_sub_path(cr);
    for (int i = 0; i < 4; i++)
        cairo_arc(cr, xs[i == 1 || i == 2], ys[i >= 2], radius, i * G_PI / 2, (i + 1) * G_PI / 2);
    bc_palette_use(&scene->palette, cr, BC_INK_ACCENT, 1);
    cairo_fill(cr);
    bc_scene_draw_text(scene, cr, badge->text.text, BC_INK_ON_ACCENT,
                       (GdkRectangle){box.x + PADDING, box.y, box.width, box.height});
}

static void draw_ticks(const BcScene *scene, cairo_t *cr, const Badge *badge)
{
    const GdkRectangle plot = scene->plot;
    const BcTicks ticks = bc_scene_ticks(scene);
    for (int64_t ns = ticks.first_ns; ns < scene->view.end_ns; ns += ticks.minor_ns) {
        const int x = bc_scene_x_of(scene, ns);
        const bool major = ns % ticks.step_ns == 0;
        const int height = major ? plot.y - PADDING : MINOR_TICK;
        bc_palette_fill(&scene->palette, cr, BC_INK_DIM_TEXT, 0.5,
                        (GdkRectangle){x, plot.y - height, 1, height});
        if (!major)
            continue;

        const BcQuantity label = bc_ticks_format(ns, ticks.step_ns, scene->view.end_ns);
        const GdkRectangle box = {x + PADDING, 1, bc_scene_text_width(scene, label.text) + 1,
                                  plot.y - MINOR_TICK};
        const bool crowded = badge->box.width &&
                             box.x < badge->box.x + badge->box.width + 2 * PADDING &&
                             badge->box.x < box.x + box.width + 2 * PADDING;
        if (!crowded && box.x >= plot.x && box.x + box.width <= plot.x + plot.width)
            bc_scene_draw_text(scene, cr, label.text, BC_INK_DIM_TEXT, box);
    }
}

/* What lies outside the range fades, so the colours inside it stay true. */
static void draw_range(const BcScene *scene, cairo_t *cr, int left, int right)
{
    const BcPalette *palette = &scene->palette;
    const GdkRectangle plot = scene->plot;
    const int bottom = plot.y + plot.height;
    bc_palette_fill(palette, cr, BC_INK_BACKGROUND, 0.55,
                    (GdkRectangle){0, plot.y, MAX(left, 0), plot.height});
    bc_palette_fill(palette, cr, BC_INK_BACKGROUND, 0.55,
                    (GdkRectangle){right, plot.y, plot.x + plot.width, plot.height});
    bc_palette_fill(palette, cr, BC_INK_ACCENT, 0.2, (GdkRectangle){left, 0, right - left, plot.y});
    bc_palette_fill(palette, cr, BC_INK_ACCENT, 1, (GdkRectangle){left, 0, 1, bottom});
    bc_palette_fill(palette, cr, BC_INK_ACCENT, 1, (GdkRectangle){right - 1, 0, 1, bottom});
}

static void draw_corner(const BcScene *scene, cairo_t *cr)
{
    g_autofree char *text =
        scene->pointer_x < 0
            ? g_strdup_printf("%s in view",
                              bc_quantity_duration(bc_span_length_ns(scene->view)).text)
            : g_strdup_printf(
                  "At %s",
                  bc_scene_format_time(scene, bc_scene_time_at(scene, scene->pointer_x)).text);
    bc_scene_draw_text(scene, cr, text, BC_INK_DIM_TEXT,
                       (GdkRectangle){2 * PADDING, 0, scene->plot.x - 3 * PADDING, scene->plot.y});
}

void bc_ruler_paint(const BcScene *scene, cairo_t *cr)
{
    const GdkRectangle plot = scene->plot;
    const int width = plot.x + plot.width;
    bc_palette_fill(&scene->palette, cr, BC_INK_PANEL, 1, (GdkRectangle){0, 0, width, plot.y});
    bc_palette_fill(&scene->palette, cr, BC_INK_DIM_TEXT, 0.35,
                    (GdkRectangle){0, plot.y - 1, width, 1});
    draw_corner(scene, cr);

    cairo_save(cr);
    cairo_rectangle(cr, plot.x, 0, plot.width, plot.y + plot.height);
    cairo_clip(cr);

    Badge badge = {0};
    if (bc_span_length_ns(scene->range)) {
        const int left = bc_scene_x_of(scene, scene->range.start_ns);
        const int right = MAX(bc_scene_x_of(scene, scene->range.end_ns), left + 1);
        draw_range(scene, cr, left, right);
        if (right > plot.x && left < width)
            badge = length_badge(scene, (MAX(left, plot.x) + MIN(right, width)) / 2);
    }
    draw_ticks(scene, cr, &badge);
    if (scene->pointer_x >= 0)
        bc_palette_fill(&scene->palette, cr, BC_INK_TEXT, 0.45,
                        (GdkRectangle){scene->pointer_x, 0, 1, plot.y + plot.height});
    if (badge.box.width)
        draw_badge(scene, cr, &badge);
    cairo_restore(cr);
}
