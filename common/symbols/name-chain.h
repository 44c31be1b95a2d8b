/* Asks a binary's sources of names in turn, loading each when it is first needed:
 *
 *   0. Go's table, which has lines and inlined calls of its own
 *   1. symbols with a size: .symtab, the separate debug file's, .dynsym, MiniDebugInfo
 *   2. PLT stubs
 *   3. symbols without a size, as far as their FDE or else the next symbol
 *   4. DWARF's functions
 *   5. FDEs, which give a start and no name, except in the vDSO (see tail-jump.h)
 *
 * DWARF then adds lines and inlined calls to whichever of the others answered. */
#pragma once

#include "common/symbols/binary.h"
#include "common/symbols/debug-search.h"

typedef struct BcNameChain BcNameChain;

/* `search` must outlive it, and so must `go_table`, which may be NULL. */
BcNameChain *bc_name_chain_new(BcDebugSearch *search, const BcGoTable *go_table,
                               uint64_t max_dwarf_bytes);
void bc_name_chain_free(BcNameChain *self);

/* See bc_binary_lookup() and bc_binary_gap(). */
bool bc_name_chain_lookup(BcNameChain *self, uint64_t address, BcSymbol *symbol);
const char *bc_name_chain_gap(BcNameChain *self);
