/* What a file exports and imports, found as the loader finds it: a look-up costs a few small reads.
 *
 * The caller asks bc_elf_file_is_unchanged() afterwards. */
#pragma once

#include "common/symbols/elf-file.h"

/* It borrows the file, and needs no freeing. */
typedef struct {
    BcElfFile *file;
    GElf_Shdr symbols, strings, hashes, relocations[2];
    bool is_gnu_hash;
} BcDynamicSymbols;

/* Fails for a file that is not little-endian, or has no dynamic symbols. */
bool bc_dynamic_symbols_init(BcDynamicSymbols *self, BcElfFile *file);

/* Finds only what the file itself defines. */
bool bc_dynamic_symbols_find(const BcDynamicSymbols *self, const char *name, GElf_Sym *symbol);

typedef struct {
    uint64_t slot;    /* which the loader fills with the function's address */
    const char *name; /* one of `names` */
} BcImport;

/* The BcImport of the functions in a list that ends with NULL. It reads all the relocations, and
 * only those of a 64-bit file. */
GArray *bc_dynamic_symbols_imports(const BcDynamicSymbols *self, const char *const *names);

/* Reads what the file holds at an ELF virtual address. */
bool bc_dynamic_symbols_read(const BcDynamicSymbols *self, uint64_t address, void *buffer,
                             size_t bytes);
