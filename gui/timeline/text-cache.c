#include "gui/timeline/text-cache.h"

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
    GHashTable *entries;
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
    g_object_unref(entry->line.layout);
    g_free(entry);
}

BcTextCache *bc_text_cache_new(PangoLayout *model)
{
    BcTextCache *self = g_new(BcTextCache, 1);
    *self = (BcTextCache){pango_layout_copy(model),
                          g_hash_table_new_full(hash_key, keys_equal, entry_free, NULL)};
    return self;
}

void bc_text_cache_free(BcTextCache *self)
{
    g_object_unref(self->model);
    g_hash_table_unref(self->entries);
    g_free(self);
}

/* Dropping all at once would cost a frame, so one goes for each that comes. */
static void drop_one(BcTextCache *self, guint seed)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, self->entries);
    for (guint i = 0; i <= seed % MOST_LINES; i++)
        g_hash_table_iter_next(&iter, NULL, NULL);
    g_hash_table_iter_remove(&iter);
}

static const BcTextLine *find(BcTextCache *self, Key key)
{
    Entry *entry = g_hash_table_lookup(self->entries, &key);
    if (entry)
        return &entry->line;
    if (g_hash_table_size(self->entries) >= MOST_LINES)
        drop_one(self, hash_key(&key));

    PangoLayout *layout = pango_layout_copy(self->model);
    pango_layout_set_ellipsize(layout, key.cut);
    pango_layout_set_width(layout, key.width < 0 ? -1 : key.width * PANGO_SCALE);
    pango_layout_set_text(layout, key.text, -1);
    entry = g_new(Entry, 1);
    *entry = (Entry){{g_strdup(key.text), key.width, key.cut}, {layout}};
    pango_layout_get_pixel_size(layout, &entry->line.width, &entry->line.height);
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
