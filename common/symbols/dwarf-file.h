/* A libdw handle on an untrusted file.
 *
 * It holds, in memory and unpacked, only the sections that give functions and lines, so the file is
 * not read again. libdw never opens a file of its own accord through it, provided that nobody asks
 * dwarf_get_units() or dwarf_cu_info() for a split unit's `subdie`. */
#pragma once

#include "common/symbols/debug-search.h"

#include <elfutils/libdw.h>

typedef struct {
    Dwarf *dwarf;
    uint64_t code_start; /* the linker leaves discarded code's DWARF at addresses outside these */
    uint64_t code_end;
    char *gap; /* what is missing, though the rest can be used, or NULL */
} BcDwarfFile;

/* Opens the DWARF of the search's separate file, or else of its binary. Returns NULL without an
 * error where there is none. */
BcDwarfFile *bc_dwarf_file_open(BcDebugSearch *search, uint64_t max_bytes, GError **error);
void bc_dwarf_file_free(BcDwarfFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcDwarfFile, bc_dwarf_file_free)
