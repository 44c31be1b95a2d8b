#include "gui/timeline/ruler.h"

#define PADDING 5
#define MINOR_TICK 4
#define BOOKMARK_BAND 4
#define LONGEST_NAME 160

/* A label that stands out from the ruler. Whatever it would cover is left out. */
typedef struct {
    BcQuantity quantity;
    const char *name; /* in place of the quantity */
    BcInk fill, ink;
    GdkRectangle box;
} Badge;

static const char *text_of(const Badge *badge)
{
    return badge->name ?: badge->quantity.text;
}

static bool is_crowded(const GArray *badges, GdkRectangle box)
{
    for (guint i = 0; i < badges->len; i++) {
        const GdkRectangle other = g_array_index(badges, Badge, i).box;
        if (box.x < other.x + other.width + PADDING && other.x < box.x + box.width + PADDING)
            return true;
    }
    return false;
}

/* `align` is the part of its width that lies left of `x`. */
static void place_badge(const BcScene *scene, GArray *badges, Badge badge, int x, double align)
{
    const GdkRectangle plot = scene->plot;
    const int width = MIN(bc_scene_text_width(scene, text_of(&badge)), LONGEST_NAME) + 2 * PADDING;
    x = MAX(MIN(x - (int)(align * width), plot.x + plot.width - width), plot.x);
    badge.box = (GdkRectangle){x, 2, width, plot.y - 2 - MINOR_TICK - 1};
    if (!is_crowded(badges, badge.box))
        g_array_append_val(badges, badge);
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
    bc_palette_use(&scene->palette, cr, badge->fill, 1);
    cairo_fill(cr);
    bc_scene_draw_text(scene, cr, text_of(badge), badge->ink,
                       (GdkRectangle){box.x + PADDING, box.y, box.width - 2 * PADDING, box.height});
}

static void draw_ticks(const BcScene *scene, cairo_t *cr, const GArray *badges)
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
        if (!is_crowded(badges, box) && box.x >= plot.x && box.x + box.width <= plot.x + plot.width)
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

static void draw_selection(const BcScene *scene, cairo_t *cr, GArray *badges)
{
    const int left = bc_scene_x_of(scene, scene->range.start_ns);
    const int right = MAX(bc_scene_x_of(scene, scene->range.end_ns), left + 1);
    const int end = scene->plot.x + scene->plot.width;
    draw_range(scene, cr, left, right);

    Badge badge = {.fill = BC_INK_ACCENT, .ink = BC_INK_ON_ACCENT};
    g_snprintf(badge.quantity.text, sizeof badge.quantity.text, "↔ %s",
               bc_quantity_duration(bc_span_length_ns(scene->range)).text);
    if (right > scene->plot.x && left < end)
        place_badge(scene, badges, badge, (MAX(left, scene->plot.x) + MIN(right, end)) / 2, 0.5);
}

static void draw_bookmark(const BcScene *scene, cairo_t *cr, GArray *badges,
                          const BcBookmark *bookmark)
{
    if (!bc_span_length_ns(bc_span_clip(bookmark->span, scene->view)))
        return;
    const int left = bc_scene_x_of(scene, bookmark->span.start_ns);
    const int width = MAX(bc_scene_x_of(scene, bookmark->span.end_ns) - left, BOOKMARK_BAND);
    bc_palette_fill(&scene->palette, cr, BC_INK_BOOKMARK, 1,
                    (GdkRectangle){left, scene->plot.y - BOOKMARK_BAND - 1, width, BOOKMARK_BAND});

    /* Where the range's length is in the way, the name goes just before it. */
    const Badge badge = {.name = bookmark->name, .fill = BC_INK_BOOKMARK, .ink = BC_INK_ON_PROCESS};
    const guint n_badges = badges->len;
    place_badge(scene, badges, badge, left, 0);
    if (badges->len == n_badges && bc_span_equal(bookmark->span, scene->range))
        place_badge(scene, badges, badge, g_array_index(badges, Badge, 0).box.x - PADDING, 1);
}

static void draw_pointer(const BcScene *scene, cairo_t *cr, GArray *badges)
{
    bc_palette_fill(&scene->palette, cr, BC_INK_TEXT, 0.45,
                    (GdkRectangle){scene->pointer_x, 0, 1, scene->plot.y + scene->plot.height});
    const Badge badge = {bc_scene_format_time(scene, bc_scene_time_at(scene, scene->pointer_x)),
                         .fill = BC_INK_DIM_TEXT, .ink = BC_INK_BACKGROUND};
    place_badge(scene, badges, badge, scene->pointer_x, 0.5);
}

void bc_ruler_paint(const BcScene *scene, cairo_t *cr)
{
    const GdkRectangle plot = scene->plot;
    const int width = plot.x + plot.width;
    bc_palette_fill(&scene->palette, cr, BC_INK_PANEL, 1, (GdkRectangle){0, 0, width, plot.y});
    bc_palette_fill(&scene->palette, cr, BC_INK_DIM_TEXT, 0.35,
                    (GdkRectangle){0, plot.y - 1, width, 1});

    cairo_save(cr);
    cairo_rectangle(cr, plot.x, 0, plot.width, plot.y + plot.height);
    cairo_clip(cr);

    /* The first to take a place keeps it. */
    g_autoptr(GArray) badges = g_array_new(FALSE, FALSE, sizeof(Badge));
    if (bc_span_length_ns(scene->range))
        draw_selection(scene, cr, badges);
    for (guint i = 0; i < bc_bookmarks_count(scene->bookmarks); i++)
        draw_bookmark(scene, cr, badges, bc_bookmarks_get(scene->bookmarks, i));
    if (scene->pointer_x >= 0)
        draw_pointer(scene, cr, badges);
    draw_ticks(scene, cr, badges);
    for (guint i = 0; i < badges->len; i++)
        draw_badge(scene, cr, &g_array_index(badges, Badge, i));
    cairo_restore(cr);
}
