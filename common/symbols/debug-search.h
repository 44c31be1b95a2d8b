/* Finds the files that hold one binary's debug information, on this machine only.
 *
 * A file is used only if its build id, or failing that its CRC, is the one asked for. A path that
 * the binary supplies resolves inside the root of the process that mapped it. Outside that root,
 * only /usr/lib/debug/.build-id is tried. Any thread may call anything here. */
#pragma once

#include "common/symbols/build-id-index.h"

typedef struct BcDebugSearch BcDebugSearch;

/* `root_fd` is duplicated, or -1 for our own root. `folders` may be NULL. */
BcDebugSearch *bc_debug_search_new(BcElfFile *binary, int root_fd, BcBuildIdIndex *folders);
void bc_debug_search_free(BcDebugSearch *self);

/* The same search for the file that bc_debug_search_separate_file() found. */
BcDebugSearch *bc_debug_search_new_for_separate_file(BcDebugSearch *self);

BcElfFile *bc_debug_search_binary(const BcDebugSearch *self);

/* A file that tells more than the binary itself, or NULL. It is looked for once, and lasts as long
 * as `self`. */
BcElfFile *bc_debug_search_separate_file(BcDebugSearch *self);

/* Why a file that stood where the separate file should was refused, or NULL. */
const char *bc_debug_search_refusal(BcDebugSearch *self);

/* The file into which dwz moved what several debug files had in common, as .gnu_debugaltlink gives
 * it. Returns a new reference, or NULL. */
BcElfFile *bc_debug_search_open_shared_file(BcDebugSearch *self, const char *path,
                                            const char *build_id);
