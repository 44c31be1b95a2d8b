/* The stubs through which a file calls other libraries and indirect functions, on x86-64 and ARM64.
 *
 * Linkers lay them out in many ways, so each stub is decoded to find the slot that it jumps
 * through, and named after the relocation that fills that slot. */
#pragma once

#include "common/symbols/elf-file.h"

typedef struct BcPlt BcPlt;

typedef struct {
    uint64_t start;
    const char *target; /* mangled, or NULL; it lasts until the next search */
    uint64_t resolver;  /* for an indirect function, which has no `target`; otherwise 0 */
} BcPltStub;

/* Returns NULL where there are no stubs, or the machine is another. */
BcPlt *bc_plt_load(BcElfFile *file);
void bc_plt_free(BcPlt *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPlt, bc_plt_free)

bool bc_plt_find(BcPlt *self, uint64_t address, BcPltStub *stub);
