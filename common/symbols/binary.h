/* An ELF file that a process mapped: its identity, its layout, and the names of its code.
 *
 * The file is read through its descriptor, so it may be deleted or replaced meanwhile. If it is
 * rewritten in place, nothing read after that is used: there are fewer names, never another
 * build's. Opening reads only the headers. The first look-up loads the symbols, which can take
 * seconds. */
#pragma once

#include "common/format/catalog.h"
#include "common/symbols/elf-file.h"
#include "common/symbols/go-table.h"

typedef struct BcBinary BcBinary;

/* What is known about one address. The text lasts until the next look-up in the same source. */
typedef struct {
    uint64_t function_start;
    const char *owner;         /* see BcNameRow */
    const BcSourceLine *lines; /* the function, whose name may be NULL, then its inlined calls */
    size_t n_lines;
} BcSymbol;

/* Takes `fd`, even on failure. `path` is the file's name as its process saw it, and `root_fd` that
 * process's root folder, or -1; separate debug files are looked for there and then in our own root.
 * `root_fd` is duplicated where it is needed. */
BcBinary *bc_binary_open(int fd, const char *path, int root_fd, GError **error);

/* For the vDSO. The bytes are copied. */
BcBinary *bc_binary_new_from_memory(const void *image, size_t bytes, GError **error);

BcBinary *bc_binary_ref(BcBinary *self);
void bc_binary_unref(BcBinary *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcBinary, bc_binary_unref)

/* Any thread may call these three. The build id is lower-case hex, or empty. */
const char *bc_binary_build_id(const BcBinary *self);
bool bc_binary_is_program(const BcBinary *self);

/* The ELF virtual address at which an executable mapping of the file from `file_offset` starts. */
bool bc_binary_address_of_mapping(const BcBinary *self, uint64_t file_offset, uint64_t *address);

/* Any thread may call these too. The file is borrowed. */
BcElfFile *bc_binary_file(BcBinary *self);
uint64_t bc_binary_entry_point(const BcBinary *self);

/* Fails unless all the bytes are there, and the file is unchanged. */
bool bc_binary_read(BcBinary *self, uint64_t file_offset, void *buffer, size_t bytes);

/* False once the file was rewritten in place. Deleting or renaming it does not count. */
bool bc_binary_is_unchanged(BcBinary *self);

/* A new libelf handle, or NULL, that the caller ends before `self` goes. It reads on demand and
 * maps nothing, so trust what was read only if bc_binary_is_unchanged() holds afterwards. It
 * is fit to give to libdw: a section that is too large to read has the type SHT_NOBITS. */
Elf *bc_binary_open_elf(BcBinary *self);

/* NULL unless it has Go code. The first call reads the table, which stays as long as `self`. */
const BcGoTable *bc_binary_go_table(BcBinary *self);

/* A new reference to the separate debug file, verified by build id or CRC, or NULL. */
BcBinary *bc_binary_open_debug_file(BcBinary *self);

/* `address` is an ELF virtual address. Returns false where not even the function's extent is known.
 * Call it from one thread at a time. */
bool bc_binary_lookup(BcBinary *self, uint64_t address, BcSymbol *symbol);

/* The rest is for the thread that looks up. */

/* Why the look-ups so far gave less than the file promises, or NULL; being stripped is no gap. The
 * text fits after "names in FILE are incomplete: ", and any further line says what to do. */
const char *bc_binary_gap(BcBinary *self);

/* DWARF is held in memory, so a file with more than this of it, unpacked, gives function names
 * only. The default is 256 MiB. Call it before the first look-up. */
void bc_binary_limit_dwarf(BcBinary *self, uint64_t max_bytes);

/* Frees all that look-ups loaded. The next one loads it again. */
void bc_binary_drop_names(BcBinary *self);
