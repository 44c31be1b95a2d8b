#include "gui/timeline/text-cache.h"

#include "gui/timeline/plain-text.h"

#define MOST_LINES 4096

/* Widths are rounded down to this, so that a box which grows with the zoom keeps its line. */
#define WIDTH_STEP 8

typedef struct {
    const char *text;
    int width; /* -1 for no limit */
    PangoEllipsizeMode cut;
} Key;

typedef struct {
    Key key;
    BcTextLine line;
} Entry;

struct BcTextCache {
    PangoLayout *model;
    BcPlainText *plain; /* may be NULL */
    GHashTable *entries;
    Entry *by_age[MOST_LINES]; /* a ring */
    size_t oldest;
};

static guint hash_key(const void *data)
{
    const Key *key = data;
    return g_str_hash(key->text) * 31 + (guint)key->width;
}

static gboolean keys_equal(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    return a->width == b->width && a->cut == b->cut && g_str_equal(a->text, b->text);
}

static void entry_free(void *data)
{
    Entry *entry = data;
    g_free((char *)entry->key.text);
    g_clear_object(&entry->line.layout);
    g_clear_pointer(&entry->line.glyphs, pango_glyph_string_free);
    g_free(entry);
}

BcTextCache *bc_text_cache_new(PangoLayout *model)
{
    BcTextCache *self = g_new(BcTextCache, 1);
    *self = (BcTextCache){pango_layout_copy(model), bc_plain_text_new(model),
                          g_hash_table_new_full(hash_key, keys_equal, entry_free, NULL)};
    return self;
}

void bc_text_cache_free(BcTextCache *self)
{
    g_object_unref(self->model);
    g_clear_pointer(&self->plain, bc_plain_text_free);
    g_hash_table_unref(self->entries);
    g_free(self);
}

static BcTextLine lay_out(const BcTextCache *self, Key key)
{
    BcTextLine line = {0};
    if (self->plain && key.cut != PANGO_ELLIPSIZE_MIDDLE)
        line.glyphs = bc_plain_text_shape(self->plain, key.text, key.width);
    if (line.glyphs) {
        line.width = PANGO_PIXELS_CEIL(pango_glyph_string_get_width(line.glyphs));
        line.height = bc_plain_text_height(self->plain);
        return line;
    }
    line.layout = pango_layout_copy(self->model);
    pango_layout_set_ellipsize(line.layout, key.cut);
    pango_layout_set_width(line.layout, key.width < 0 ? -1 : key.width * PANGO_SCALE);
    pango_layout_set_text(line.layout, key.text, -1);
    pango_layout_get_pixel_size(line.layout, &line.width, &line.height);
    return line;
}

static const BcTextLine *find(BcTextCache *self, Key key)
{
    Entry *entry = g_hash_table_lookup(self->entries, &key);
    if (entry)
        return &entry->line;
    entry = g_new(Entry, 1);
    *entry = (Entry){{g_strdup(key.text), key.width, key.cut}, lay_out(self, key)};

    /* Dropping all at once would cost a frame, so one goes for each that comes. */
    if (self->by_age[self->oldest])
        g_hash_table_remove(self->entries, self->by_age[self->oldest]);
    self->by_age[self->oldest] = entry;
    self->oldest = (self->oldest + 1) % MOST_LINES;
    g_hash_table_add(self->entries, entry);
    return &entry->line;
}

const BcTextLine *bc_text_cache_get(BcTextCache *self, const char *text, int width,
                                    PangoEllipsizeMode cut)
{
    const BcTextLine *whole = find(self, (Key){text, -1, PANGO_ELLIPSIZE_NONE});
    if (whole->width <= width)
        return whole;
    return find(self, (Key){text, MAX(width, 0) / WIDTH_STEP * WIDTH_STEP, cut});
}

void bc_text_cache_draw(const BcTextCache *self, cairo_t *cr, const BcTextLine *line, int x, int y)
{
    if (line->glyphs) {
        bc_plain_text_draw(self->plain, cr, line->glyphs, x, y);
        return;
    }
    cairo_move_to(cr, x, y);
    pango_cairo_show_layout(cr, line->layout);
    cairo_new_path(cr);
}
