#include "gui/timeline/raster.h"

#define OPAQUE 0xff000000U
#define HATCH_PERIOD 4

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

void bc_raster_put(const BcRaster *self, BcMark mark, int top_px)
{
    const uint32_t *rgb = self->palette->rgb;
    const uint32_t colour =
        OPAQUE | (mark.faint ? tint(rgb[mark.ink], rgb[BC_INK_BACKGROUND]) : rgb[mark.ink]);
    const int left = MAX(mark.left, 0), right = MIN(mark.right, self->width_px);
    const int bottom = MIN(mark.bottom + top_px, self->height_px);
    const int period_px = HATCH_PERIOD * self->scale;

    /* Stripes could miss a band that is only a speck, so its lowest line is solid. */
    const int solid_from = mark.hatched ? mark.bottom + top_px - self->scale : INT_MIN;

    for (int y = MAX(mark.top + top_px, 0); y < bottom; y++) {
        uint32_t *line = self->pixels + (ptrdiff_t)y * self->stride_px;
        if (y >= solid_from) {
            for (int x = left; x < right; x++)
                line[x] = colour;
            continue;
        }
        for (int x = left; x < right; x++) {
            if ((x + y - top_px) % period_px < self->scale)
                line[x] = colour;
        }
    }
}

void bc_raster_end(const BcRaster *self)
{
    cairo_surface_mark_dirty(self->image);
}
