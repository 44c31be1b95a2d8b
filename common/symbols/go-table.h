/* Go's own table of functions, the pclntab, as Go 1.16 and later write it for 64-bit machines.
 *
 * The runtime needs it for its tracebacks, so stripping leaves it in. It gives each function's name
 * and, at each address, the frame's size, the line and the inlined calls. The bytes are untrusted.
 * A table never changes, so any thread may ask it. An answer costs a binary search and a walk
 * through one function's entries. */
#pragma once

#include "common/format/catalog.h"

typedef struct BcGoTable BcGoTable;

/* Reads the binary at an ELF virtual address. Fails unless all the bytes are there. */
typedef bool (*BcGoReadFunc)(void *data, uint64_t address, void *to, size_t bytes);

/* The start of the runtime's description of a binary, its moduledata, as relocated words. */
enum {
    BC_GO_MODULE_TABLE = 0,
    BC_GO_MODULE_NAMES = 1, /* each of these three is an address, a length and a capacity */
    BC_GO_MODULE_UNITS = 4,
    BC_GO_MODULE_FUNCTIONS = 13, /* the table's last part */
    BC_GO_MODULE_CODE_END = 21,
    BC_GO_MODULE_TEXT = 22,
    BC_GO_MODULE_WORDS = 48,
};

/* Takes `bytes`, which are from g_malloc(), even on failure. Returns NULL unless they are a table
 * that agrees with `module`. `data` must outlive it. */
BcGoTable *bc_go_table_new_take(uint8_t *bytes, size_t n_bytes,
                                const uint64_t module[BC_GO_MODULE_WORDS], BcGoReadFunc read,
                                void *data);
void bc_go_table_free(BcGoTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcGoTable, bc_go_table_free)

/* A function at one of its addresses. The texts are the table's. */
typedef struct {
    const char *name;
    uint64_t start;
    uint64_t end;
    bool is_assembly;
    bool moves_sp; /* in ways that `frame_bytes` does not follow; Go 1.16 does not say */

    int32_t frame_bytes;  /* how far the sp is below its value at `start` */
    uint64_t frame_start; /* the addresses around this one that have the same */
    uint64_t frame_end;
} BcGoFunction;

/* Returns false outside Go's code. */
bool bc_go_table_find(const BcGoTable *self, uint64_t address, BcGoFunction *function);

/* Fills `lines` with the function at `address` and then the calls inlined there, and returns how
 * many. Where those cannot be read, the function stands alone and has no line. */
size_t bc_go_table_lines(const BcGoTable *self, uint64_t address, BcSourceLine *lines, size_t room);

bool bc_go_table_read_code(const BcGoTable *self, uint64_t address, void *to, size_t bytes);
