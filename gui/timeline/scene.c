#include "gui/timeline/scene.h"

#include <math.h>

#define OUT_OF_SIGHT 200

BcColumns bc_scene_columns(const BcScene *self)
{
    return (BcColumns){self->view, (uint32_t)(self->plot.width * self->scale)};
}

static double ns_per_pixel(const BcScene *self)
{
    return (double)bc_span_length_ns(self->view) / self->plot.width;
}

int64_t bc_scene_time_at(const BcScene *self, double x)
{
    const double across = CLAMP(x - self->plot.x, 0, self->plot.width);
    return self->view.start_ns + llround(across * ns_per_pixel(self));
}

int bc_scene_x_of(const BcScene *self, int64_t time_ns)
{
    const double across = (double)(time_ns - self->view.start_ns) / ns_per_pixel(self);
    return self->plot.x +
           (int)lround(CLAMP(across, -OUT_OF_SIGHT, self->plot.width + OUT_OF_SIGHT));
}

BcTicks bc_scene_ticks(const BcScene *self)
{
    /* The labels' column grows with the font, and half of it holds the longest time. */
    return bc_ticks_for(self->view, self->plot.width / MAX(self->plot.x * 2 / 5, 1));
}

BcQuantity bc_scene_format_time(const BcScene *self, int64_t time_ns)
{
    return bc_ticks_format(time_ns, llround(ns_per_pixel(self)), self->view.end_ns);
}

int bc_scene_row_at(const BcScene *self, double y)
{
    if (y < self->plot.y)
        return -1;
    return bc_row_list_find(self->rows, (int)y - self->plot.y + self->scroll_y);
}

int bc_scene_row_y(const BcScene *self, const BcTimelineRow *row)
{
    return self->plot.y + row->top - self->scroll_y;
}

void bc_scene_visible_rows(const BcScene *self, int *first, int *end)
{
    const int top = bc_scene_row_at(self, self->plot.y);
    const int bottom = bc_scene_row_at(self, self->plot.y + self->plot.height - 1);
    *end = bottom < 0 ? bc_row_list_count(self->rows) : bottom + 1;
    *first = top < 0 ? *end : top;
}

int bc_scene_text_width(const BcScene *self, const char *text)
{
    int width;
    pango_layout_set_width(self->text, -1);
    pango_layout_set_text(self->text, text, -1);
    pango_layout_get_pixel_size(self->text, &width, NULL);
    return width;
}

int bc_scene_draw_text(const BcScene *self, cairo_t *cr, const char *text, BcInk ink,
                       GdkRectangle box)
{
    int width, height;
    pango_layout_set_width(self->text, MAX(box.width, 0) * PANGO_SCALE);
    pango_layout_set_text(self->text, text, -1);
    pango_layout_get_pixel_size(self->text, &width, &height);

    const int y = box.y + (box.height - height) / 2;
    bc_palette_use(&self->palette, cr, ink, 1);
    cairo_move_to(cr, box.x, y);
    pango_cairo_show_layout(cr, self->text);
    cairo_new_path(cr);
    return width;
}
