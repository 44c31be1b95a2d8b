/* The ELF files below some folders, by build id. Any thread may search it.
 *
 * A folder's .build-id layout is tried first. The first search that this does not answer with DWARF
 * reads the headers of every file below the folders, once. */
#pragma once

#include "common/symbols/elf-file.h"

typedef struct BcBuildIdIndex BcBuildIdIndex;

/* `folders` ends with NULL. */
BcBuildIdIndex *bc_build_id_index_new(const char *const *folders);
BcBuildIdIndex *bc_build_id_index_ref(BcBuildIdIndex *self);
void bc_build_id_index_unref(BcBuildIdIndex *self);

/* Of the files with this build id, the one that tells most, or NULL. */
BcElfFile *bc_build_id_index_open(BcBuildIdIndex *self, const char *build_id);

/* Only FOLDER/.build-id/ab/cdef.debug, inside `root_fd` as for bc_rooted_open(). */
BcElfFile *bc_build_id_open_in_layout(int root_fd, const char *folder, const char *build_id);

/* The file at `path`, if it has this build id. */
BcElfFile *bc_build_id_open_at(int root_fd, const char *path, const char *build_id);
