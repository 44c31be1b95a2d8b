/* Writes marks straight into an image's pixels: many times faster than a cairo fill for each. */
#pragma once

#include "gui/timeline/marks.h"

typedef struct {
    cairo_surface_t *image;
    const BcPalette *palette;
    uint32_t *pixels;
    int width_px, height_px, stride_px;
    int scale;
} BcRaster;

/* Makes `*image`, which may be NULL, this many logical pixels in size. One that fits is kept,
 * because fresh pages cost more than painting them. A new one suits `cr`: under X11 it is memory
 * that the server shares. */
void bc_raster_fit(cairo_surface_t **image, cairo_t *cr, int width, int height, int scale);

/* `image` has 32 bits to a pixel. Cairo must leave it alone until bc_raster_end(). */
BcRaster bc_raster_begin(cairo_surface_t *image, const BcPalette *palette, int scale);

/* Paints `mark`, moved down by `top_px` and clipped to the image. */
void bc_raster_put(const BcRaster *self, BcMark mark, int top_px);

void bc_raster_end(const BcRaster *self);
