/* The code symbols of one .symtab or .dynsym. Names are as the file spells them, less any @VERSION,
 * and last until the next search of the same table. */
#pragma once

#include "common/symbols/elf-file.h"

typedef struct BcSymbolTable BcSymbolTable;

typedef struct {
    uint64_t start;
    const char *name; /* NULL if the file changed before it was read */
} BcTableSymbol;

/* `type` is SHT_SYMTAB or SHT_DYNSYM. Returns NULL where there is none, or `file` is NULL. */
BcSymbolTable *bc_symbol_table_load(BcElfFile *file, uint32_t type);
void bc_symbol_table_free(BcSymbolTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcSymbolTable, bc_symbol_table_free)

/* The innermost symbol whose size covers `address`, by the alias that a person would expect. */
bool bc_symbol_table_find(BcSymbolTable *self, uint64_t address, BcTableSymbol *symbol);

/* The indirect function (IFUNC) whose resolver starts at this address. */
bool bc_symbol_table_find_indirect(BcSymbolTable *self, uint64_t resolver, BcTableSymbol *symbol);

/* A symbol of size 0, as assembly often has, with no other symbol and no end of a section between
 * it and `address`. */
bool bc_symbol_table_find_label(BcSymbolTable *self, uint64_t address, BcTableSymbol *symbol);
