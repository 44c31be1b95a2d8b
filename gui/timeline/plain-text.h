/* Shapes and draws printable ASCII without a PangoLayout, in a fraction of its time and to the same
 * pixels. One zoom can bring hundreds of names into view. */
#pragma once

#include <pango/pangocairo.h>

typedef struct BcPlainText BcPlainText;

/* NULL where the font of `model` lacks an ellipsis or some of ASCII. */
BcPlainText *bc_plain_text_new(PangoLayout *model);
void bc_plain_text_free(BcPlainText *self);

int bc_plain_text_height(const BcPlainText *self);

/* Text wider than `width` loses its end to an ellipsis; -1 is no limit. Returns NULL for text that
 * is not plain. Use pango_glyph_string_free(). */
PangoGlyphString *bc_plain_text_shape(const BcPlainText *self, const char *text, int width);

/* `x` and `y` are the line's top left. */
void bc_plain_text_draw(const BcPlainText *self, cairo_t *cr, const PangoGlyphString *glyphs, int x,
                        int y);
