/* Finds the table of functions in a Go binary.
 *
 * Only some ways of linking give the table a section, and its header does not always say where the
 * code starts. The runtime's description of the binary has both, so that is what is looked for. */
#pragma once

#include "common/symbols/elf-file.h"
#include "common/symbols/go-table.h"

/* Reads the whole table, or returns NULL. `gap` is then NULL for a file that is not Go's, and
 * otherwise says why, as bc_binary_gap() does. `file` must outlive the table. */
BcGoTable *bc_go_file_load_table(BcElfFile *file, const char **gap);
