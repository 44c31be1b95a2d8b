/* Lines of text, laid out once and kept, because laying out costs far more than drawing. */
#pragma once

#include <pango/pangocairo.h>

typedef struct BcTextCache BcTextCache;

typedef struct {
    int width, height;

    /* The rest is private. It has either a layout, or glyphs of one font. */
    PangoLayout *layout;
    PangoGlyphString *glyphs;
} BcTextLine;

/* Each line looks as `model` would with that text. */
BcTextCache *bc_text_cache_new(PangoLayout *model);
void bc_text_cache_free(BcTextCache *self);

/* `text`, with a cut at `cut` if it is wider than `width`. Valid until the next call. */
const BcTextLine *bc_text_cache_get(BcTextCache *self, const char *text, int width,
                                    PangoEllipsizeMode cut);

/* Draws in the source of `cr`, with the line's top left at `x`, `y`. */
void bc_text_cache_draw(const BcTextCache *self, cairo_t *cr, const BcTextLine *line, int x, int y);
