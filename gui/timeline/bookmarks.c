#include "gui/timeline/bookmarks.h"

#include <glib/gstdio.h>
#include <inttypes.h>

/* The file is a key file with a line START_NS-END_NS=NAME for each. */
#define GROUP "Bookmarks"

struct _BcBookmarks {
    GObject parent;
    BcSpan capture;
    char *path;
    GKeyFile *file;
    GArray *list; /* BcBookmark */
    char *trouble;
    bool is_unsaved;
};

G_DEFINE_TYPE(BcBookmarks, bc_bookmarks, G_TYPE_OBJECT)

static guint changed;

static char *path_for(const BcReportInfo *info)
{
    g_autofree char *identity =
        g_strdup_printf("%s\n%s\n%" PRId64 "\n%" PRId64 "\n%" PRIu64, info->host, info->target,
                        info->started_unix_ns, info->span.end_ns, info->samples);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    return g_build_filename(g_get_user_data_dir(), "bpfcollect", "bookmarks", name, NULL);
}

static void note_trouble(BcBookmarks *self, const char *verb, const GError *error)
{
    g_autofree char *path = g_filename_display_name(self->path);
    g_autofree char *why = g_utf8_make_valid(error->message, -1);
    g_free(self->trouble);
    self->trouble = g_strdup_printf("Bookmarks will not be remembered, because %s cannot be %s: %s",
                                    path, verb, why);
}

static bool parse_span(const BcBookmarks *self, const char *key, BcSpan *span)
{
    g_auto(GStrv) ends = g_strsplit(key, "-", 2);
    gint64 start_ns, end_ns;
    if (g_strv_length(ends) != 2 ||
        !g_ascii_string_to_signed(ends[0], 10, self->capture.start_ns, self->capture.end_ns,
                                  &start_ns, NULL) ||
        !g_ascii_string_to_signed(ends[1], 10, start_ns, self->capture.end_ns, &end_ns, NULL))
        return false;
    *span = (BcSpan){start_ns, end_ns};
    return end_ns > start_ns;
}

static int compare_bookmarks(const void *left, const void *right)
{
    const BcSpan a = ((const BcBookmark *)left)->span, b = ((const BcBookmark *)right)->span;
    return (a.start_ns > b.start_ns) - (a.start_ns < b.start_ns)
               ?: (a.end_ns > b.end_ns) - (a.end_ns < b.end_ns);
}

/* Lines that make no sense are left out of the list, but stay in the file. */
static void list_file(BcBookmarks *self)
{
    g_array_set_size(self->list, 0);
    g_auto(GStrv) keys = g_key_file_get_keys(self->file, GROUP, NULL, NULL);
    for (char **key = keys; key && *key; key++) {
        BcBookmark bookmark = {0};
        if (parse_span(self, *key, &bookmark.span))
            bookmark.name = g_key_file_get_string(self->file, GROUP, *key, NULL);
        if (bookmark.name)
            g_array_append_val(self->list, bookmark);
    }
    g_array_sort(self->list, compare_bookmarks);
}

/* Returns whether the file may be written: one that cannot be read is never replaced. */
static bool load(BcBookmarks *self)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_file(file, self->path, G_KEY_FILE_KEEP_COMMENTS, &error) &&
        !g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
        note_trouble(self, "read", error);
        return false;
    }
    if (!self->is_unsaved) {
        g_key_file_unref(self->file);
        self->file = g_steal_pointer(&file);
    }
    return true;
}

static bool save(BcBookmarks *self)
{
    g_autofree char *folder = g_path_get_dirname(self->path);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(folder, 0700);
    g_clear_pointer(&self->trouble, g_free);
    if (!g_key_file_save_to_file(self->file, self->path, &error))
        note_trouble(self, "written", error);
    return !error;
}

BcBookmarks *bc_bookmarks_new(const BcReport *report)
{
    BcBookmarks *self = g_object_new(BC_TYPE_BOOKMARKS, NULL);
    self->capture = bc_report_info(report)->span;
    self->path = path_for(bc_report_info(report));
    load(self);
    list_file(self);
    return self;
}

guint bc_bookmarks_count(BcBookmarks *self)
{
    return self->list->len;
}

const BcBookmark *bc_bookmarks_get(BcBookmarks *self, guint place)
{
    return &g_array_index(self->list, BcBookmark, place);
}

int bc_bookmarks_find(BcBookmarks *self, BcSpan span)
{
    for (guint i = 0; i < self->list->len; i++) {
        if (bc_span_equal(bc_bookmarks_get(self, i)->span, span))
            return (int)i;
    }
    return -1;
}

void bc_bookmarks_set(BcBookmarks *self, BcSpan span, const char *name)
{
    /* Another window may have added some since. */
    const bool may_save = load(self);
    g_autofree char *key = g_strdup_printf("%" PRId64 "-%" PRId64, span.start_ns, span.end_ns);
    if (name)
        g_key_file_set_string(self->file, GROUP, key, name);
    else
        g_key_file_remove_key(self->file, GROUP, key, NULL);
    self->is_unsaved = !may_save || !save(self);
    list_file(self);
    g_signal_emit(self, changed, 0);
}

const char *bc_bookmarks_trouble(BcBookmarks *self)
{
    return self->trouble;
}

static void clear_bookmark(void *bookmark)
{
    g_free(((BcBookmark *)bookmark)->name);
}

static void finalize(GObject *object)
{
    BcBookmarks *self = BC_BOOKMARKS(object);
    g_free(self->path);
    g_free(self->trouble);
    g_key_file_unref(self->file);
    g_array_unref(self->list);
    G_OBJECT_CLASS(bc_bookmarks_parent_class)->finalize(object);
}

static void bc_bookmarks_init(BcBookmarks *self)
{
    self->file = g_key_file_new();
    self->list = g_array_new(FALSE, FALSE, sizeof(BcBookmark));
    g_array_set_clear_func(self->list, clear_bookmark);
}

static void bc_bookmarks_class_init(BcBookmarksClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    changed = g_signal_new("changed", BC_TYPE_BOOKMARKS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                           G_TYPE_NONE, 0);
}
