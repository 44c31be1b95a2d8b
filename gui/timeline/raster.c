#include "gui/timeline/raster.h"

#include <wchar.h>

#define OPAQUE 0xff000000U
#define HATCH_PERIOD 4

void bc_raster_fit(cairo_surface_t **image, cairo_t *cr, int width, int height, int scale)
{
    if (!*image || cairo_image_surface_get_width(*image) != width * scale ||
        cairo_image_surface_get_height(*image) != height * scale) {
        g_clear_pointer(image, cairo_surface_destroy);
        *image = cairo_surface_create_similar_image(cairo_get_target(cr), CAIRO_FORMAT_RGB24,
                                                    width * scale, height * scale);
    }
    cairo_surface_set_device_scale(*image, scale, scale);
}

BcRaster bc_raster_begin(cairo_surface_t *image, const BcPalette *palette, int scale)
{
    cairo_surface_flush(image);
    return (BcRaster){
        .image = image,
        .palette = palette,
        .pixels = (uint32_t *)cairo_image_surface_get_data(image),
        .width_px = cairo_image_surface_get_width(image),
        .height_px = cairo_image_surface_get_height(image),
        .stride_px = cairo_image_surface_get_stride(image) / (int)sizeof(uint32_t),
        .scale = scale,
    };
}

/* A quarter of the one colour in three of the other, for all channels at once. */
static uint32_t tint(uint32_t ink, uint32_t background)
{
    return (ink >> 2 & 0x3f3f3f) + 3 * (background >> 2 & 0x3f3f3f);
}

/* The pixels of a mark that lie inside the image. */
typedef struct {
    uint32_t *first;
    ptrdiff_t stride_px;
    int width_px, height_px;
} Area;

/* Most marks are one pixel wide, and most of the rest are as wide as a row. */
static void fill(Area area, uint32_t colour)
{
    G_STATIC_ASSERT(sizeof(wchar_t) == sizeof colour);
    uint32_t *line = area.first;
    if (area.width_px == 1) {
        for (int y = 0; y < area.height_px; y++, line += area.stride_px)
            *line = colour;
        return;
    }
    for (int y = 0; y < area.height_px; y++, line += area.stride_px)
        wmemset((wchar_t *)line, (wchar_t)colour, area.width_px);
}

/* `phase` is x + y of the first pixel, from the corner that the stripes are counted from. */
static void hatch(Area area, uint32_t colour, int phase, int scale)
{
    const int period_px = HATCH_PERIOD * scale;
    for (int part = 0; part < scale; part++) {
        int first = (part + period_px - phase % period_px) % period_px;
        uint32_t *line = area.first;
        for (int y = 0; y < area.height_px; y++, line += area.stride_px) {
            for (int x = first; x < area.width_px; x += period_px)
                line[x] = colour;
            first = (first ?: period_px) - 1;
        }
    }
}

void bc_raster_put(const BcRaster *self, BcMark mark, int top_px)
{
    const uint32_t *rgb = self->palette->rgb;
    const uint32_t colour =
        OPAQUE | (mark.faint ? tint(rgb[mark.ink], rgb[BC_INK_BACKGROUND]) : rgb[mark.ink]);
    const int left = MAX(mark.left, 0), right = MIN(mark.right, self->width_px);
    const int top = MAX(mark.top + top_px, 0), bottom = MIN(mark.bottom + top_px, self->height_px);
    if (left >= right || top >= bottom)
        return;
    Area area = {self->pixels + (ptrdiff_t)top * self->stride_px + left, self->stride_px,
                 right - left, bottom - top};
    if (mark.hatched) {
        /* Stripes could miss a band that is only a speck, so its lowest line is solid. */
        const int striped_px = CLAMP(mark.bottom + top_px - self->scale, top, bottom) - top;
        hatch(area, colour, left + top - top_px, self->scale);
        if (striped_px == area.height_px)
            return;
        area.first += striped_px * area.stride_px;
        area.height_px -= striped_px;
    }
    fill(area, colour);
}

void bc_raster_end(const BcRaster *self)
{
    cairo_surface_mark_dirty(self->image);
}
