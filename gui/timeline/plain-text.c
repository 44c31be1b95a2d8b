#include "gui/timeline/plain-text.h"

#include <stdbool.h>

#define ELLIPSIS "…"
#define LONGEST_BYTES 1024

struct BcPlainText {
    PangoItem *item; /* has the font, script and language */
    PangoShapeFlags flags;
    PangoGlyphInfo ellipsis;
    int height;
    double baseline;
};

static PangoGlyphString *shape(const BcPlainText *self, const char *text)
{
    PangoGlyphString *glyphs = pango_glyph_string_new();
    const int length = (int)strlen(text);
    pango_shape_with_flags(text, length, text, length, &self->item->analysis, glyphs, self->flags);
    return glyphs;
}

BcPlainText *bc_plain_text_new(PangoLayout *model)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (int letter = ' '; letter <= '~'; letter++)
        g_string_append_c(all, (char)letter);
    g_string_append(all, ELLIPSIS);
    g_autoptr(PangoLayout) layout = pango_layout_copy(model);
    pango_layout_set_width(layout, -1);
    pango_layout_set_text(layout, all->str, -1);
    GSList *runs = pango_layout_get_line_readonly(layout, 0)->runs;
    if (!runs || runs->next || pango_layout_get_unknown_glyphs_count(layout))
        return NULL;

    const PangoGlyphItem *run = runs->data;
    const bool rounds = pango_context_get_round_glyph_positions(pango_layout_get_context(layout));
    BcPlainText *self = g_new(BcPlainText, 1);
    *self = (BcPlainText){
        .item = pango_item_copy(run->item),
        .flags = rounds ? PANGO_SHAPE_ROUND_POSITIONS : PANGO_SHAPE_NONE,
        .ellipsis = run->glyphs->glyphs[run->glyphs->num_glyphs - 1],
        .baseline = pango_units_to_double(pango_layout_get_baseline(layout)),
    };
    pango_layout_get_pixel_size(layout, NULL, &self->height);
    return self;
}

void bc_plain_text_free(BcPlainText *self)
{
    pango_item_free(self->item);
    g_free(self);
}

int bc_plain_text_height(const BcPlainText *self)
{
    return self->height;
}

static bool is_plain(const char *text)
{
    size_t length = 0;
    while (g_ascii_isprint(text[length]))
        length++;
    return length && length <= LONGEST_BYTES && !text[length];
}

static void cut_end(const BcPlainText *self, PangoGlyphString *glyphs, int room)
{
    int count = 0;
    for (room -= self->ellipsis.geometry.width;
         count < glyphs->num_glyphs && glyphs->glyphs[count].geometry.width <= room; count++)
        room -= glyphs->glyphs[count].geometry.width;
    pango_glyph_string_set_size(glyphs, count + 1);
    glyphs->glyphs[count] = self->ellipsis;
}

PangoGlyphString *bc_plain_text_shape(const BcPlainText *self, const char *text, int width)
{
    if (!is_plain(text))
        return NULL;
    PangoGlyphString *glyphs = shape(self, text);
    if (width >= 0 && pango_glyph_string_get_width(glyphs) > width * PANGO_SCALE)
        cut_end(self, glyphs, width * PANGO_SCALE);
    return glyphs;
}

void bc_plain_text_draw(const BcPlainText *self, cairo_t *cr, const PangoGlyphString *glyphs, int x,
                        int y)
{
    g_autofree cairo_glyph_t *placed = g_new(cairo_glyph_t, glyphs->num_glyphs);
    int count = 0, pen = 0;
    for (int i = 0; i < glyphs->num_glyphs; pen += glyphs->glyphs[i++].geometry.width) {
        const PangoGlyphInfo *info = &glyphs->glyphs[i];
        if (info->glyph != PANGO_GLYPH_EMPTY)
            placed[count++] = (cairo_glyph_t){
                info->glyph, x + pango_units_to_double(pen + info->geometry.x_offset),
                y + self->baseline + pango_units_to_double(info->geometry.y_offset)};
    }
    cairo_set_scaled_font(
        cr, pango_cairo_font_get_scaled_font(PANGO_CAIRO_FONT(self->item->analysis.font)));
    cairo_show_glyphs(cr, placed, count);
}
