/* The inlined calls, files and lines at an address, from DWARF.
 *
 * Loading indexes the compilation units by their own ranges, since clang writes no .debug_aranges.
 * The first address in a unit indexes its functions and their inlined calls; after that an address
 * costs a few binary searches. */
#pragma once

#include "common/format/catalog.h"
#include "common/symbols/dwarf-file.h"

typedef struct BcSourceLines BcSourceLines;

typedef struct {
    /* As in BcSymbol, but the first has no name. They are the caller's to change, and last until
     * the next search. */
    BcSourceLine *lines;
    size_t n_lines;
    bool has_function;
    uint64_t function_start;
} BcSourcePlace;

/* Takes `file`. */
BcSourceLines *bc_source_lines_new(BcDwarfFile *file);
void bc_source_lines_free(BcSourceLines *self);

bool bc_source_lines_find(BcSourceLines *self, uint64_t address, BcSourcePlace *place);

/* The name of the function that the last search found, for when no symbol gives it, or NULL. */
const char *bc_source_lines_function_name(BcSourceLines *self);

/* What was missing from the searches so far, or NULL. */
const char *bc_source_lines_gap(const BcSourceLines *self);
