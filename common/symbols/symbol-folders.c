#include "common/symbols/symbol-folders.h"

#include "common/symbols/binary-private.h"

#include <errno.h>
#include <unistd.h>

/* The user chose these files, and no recording competes for the memory. */
#define MAX_DWARF_BYTES (UINT64_C(8) << 30)

struct BcSymbolFolders {
    BcBuildIdIndex *index;
};

BcSymbolFolders *bc_symbol_folders_new(const char *const *paths, GError **error)
{
    for (const char *const *path = paths; *path; path++) {
        if (access(*path, R_OK) != 0) {
            bc_fail_errno(error, errno, "cannot look for symbols in %s", *path);
            return NULL;
        }
    }
    BcSymbolFolders *self = g_new0(BcSymbolFolders, 1);
    self->index = bc_build_id_index_new(paths);
    return self;
}

void bc_symbol_folders_free(BcSymbolFolders *self)
{
    if (!self)
        return;
    bc_build_id_index_unref(self->index);
    g_free(self);
}

BcBinary *bc_symbol_folders_find(BcSymbolFolders *self, const char *build_id)
{
    g_autofree char *id = g_ascii_strdown(build_id, -1);
    g_autoptr(BcElfFile) file = bc_build_id_index_open(self->index, id);
    if (!file)
        return NULL;
    BcBinary *binary = bc_binary_new_take(bc_debug_search_new(file, -1, self->index));
    bc_binary_limit_dwarf(binary, MAX_DWARF_BYTES);
    return binary;
}
