/* The folders of `--symbols`: unstripped binaries and debug files, to name a report's addresses
 * after it was recorded.
 *
 * A file is found only by its build id: in a folder's .build-id layout, or anywhere below the
 * folder under any name. Outside the layout, the first search reads the headers of all the files.
 */
#pragma once

#include "common/symbols/binary.h"

typedef struct BcSymbolFolders BcSymbolFolders;

/* `paths` ends with NULL. Each is a folder or a single file. Fails if one cannot be read. */
BcSymbolFolders *bc_symbol_folders_new(const char *const *paths, GError **error);
void bc_symbol_folders_free(BcSymbolFolders *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcSymbolFolders, bc_symbol_folders_free)

/* The file with this build id that tells most, or NULL. It may outlive `self`.
 *
 * It may be a debug file, which has no code and so knows no PLT stubs, or as stripped as the
 * target's: keep a name that the report has wherever a look-up gives none. */
BcBinary *bc_symbol_folders_find(BcSymbolFolders *self, const char *build_id);
