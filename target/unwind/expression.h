/* Reduces a DWARF expression from CFI to a register, an offset and at most one load.
 *
 * That covers what compilers, linkers and hand-written assembly use in practice, and makes a rule
 * small enough to keep. The pc counts as a constant, which resolves the x86 PLT's arithmetic. */
#pragma once

#include "target/unwind/arch.h"

#include <elfutils/libdw.h>

typedef struct {
    BcLocation location; /* without its target */
    int32_t addend;      /* applied after the load */
    bool depends_on_pc;
} BcReduced;

/* With `is_location`, the result is an address to load from unless the expression says otherwise.
 */
bool bc_expression_reduce(const BcArch *arch, uint64_t pc, const Dwarf_Op *ops, size_t n_ops,
                          bool is_location, BcReduced *reduced);
