#include "common/symbols/build-id-index.h"

#include <fts.h>
#include <string.h>

struct BcBuildIdIndex {
    char **folders;
    GMutex lock;
    GHashTable *paths; /* build id → GPtrArray of paths; NULL until the folders are read */
};

BcElfFile *bc_build_id_open_at(int root_fd, const char *path, const char *build_id)
{
    g_autoptr(BcElfFile) file = build_id[0] ? bc_elf_file_open_inside(root_fd, path) : NULL;
    if (!file || strcmp(bc_elf_file_build_id(file), build_id) != 0)
        return NULL;
    return g_steal_pointer(&file);
}

BcElfFile *bc_build_id_open_in_layout(int root_fd, const char *folder, const char *build_id)
{
    /* The id may come from a report, and becomes part of a path. */
    size_t digits = strspn(build_id, "0123456789abcdef");
    if (digits <= 2 || build_id[digits] != '\0')
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2);
    return bc_build_id_open_at(root_fd, path, build_id);
}

BcBuildIdIndex *bc_build_id_index_new(const char *const *folders)
{
    BcBuildIdIndex *self = g_atomic_rc_box_new0(BcBuildIdIndex);
    self->folders = g_strdupv((char **)folders);
    g_mutex_init(&self->lock);
    return self;
}

BcBuildIdIndex *bc_build_id_index_ref(BcBuildIdIndex *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void index_clear(void *data)
{
    BcBuildIdIndex *self = data;
    g_strfreev(self->folders);
    g_mutex_clear(&self->lock);
    g_clear_pointer(&self->paths, g_hash_table_unref);
}

void bc_build_id_index_unref(BcBuildIdIndex *self)
{
    if (self)
        g_atomic_rc_box_release_full(self, index_clear);
}

static void add_file(GHashTable *paths, const char *path)
{
    g_autoptr(BcElfFile) file = bc_elf_file_open_inside(-1, path);
    const char *build_id = file ? bc_elf_file_build_id(file) : "";
    if (!build_id[0])
        return;
    if (!g_hash_table_contains(paths, build_id))
        g_hash_table_insert(paths, g_strdup(build_id), g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(g_hash_table_lookup(paths, build_id), g_strdup(path));
}

/* Links to files are followed. Links to folders are not: a target's root file system is full of
 * absolute ones, which lead all over the host's. */
static GHashTable *read_folders(char *const *folders)
{
    GHashTable *paths =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FTS *walk =
        folders[0] ? fts_open(folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    if (!walk)
        return paths;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            add_file(paths, entry->fts_path);
    }
    fts_close(walk);
    return paths;
}

static const GPtrArray *paths_of(BcBuildIdIndex *self, const char *build_id)
{
    g_mutex_lock(&self->lock);
    if (!self->paths)
        self->paths = read_folders(self->folders);
    g_mutex_unlock(&self->lock);
    return g_hash_table_lookup(self->paths, build_id);
}

/* Takes `candidate`, which may be NULL. Returns whether nothing better can come. */
static bool keep_better(BcElfFile **best, BcElfFile *candidate)
{
    if (candidate && (!*best || bc_elf_file_detail(candidate) > bc_elf_file_detail(*best))) {
        bc_elf_file_unref(*best);
        *best = candidate;
    } else {
        bc_elf_file_unref(candidate);
    }
    return *best && bc_elf_file_detail(*best) == BC_ELF_HAS_DWARF;
}

BcElfFile *bc_build_id_index_open(BcBuildIdIndex *self, const char *build_id)
{
    BcElfFile *best = NULL;
    for (char **folder = self->folders; *folder; folder++) {
        if (keep_better(&best, bc_build_id_open_in_layout(-1, *folder, build_id)))
            return best;
    }
    const GPtrArray *paths = build_id[0] ? paths_of(self, build_id) : NULL;
    for (guint i = 0; paths && i < paths->len; i++) {
        if (keep_better(&best, bc_build_id_open_at(-1, paths->pdata[i], build_id)))
            break;
    }
    return best;
}
