/* Many kernels' vDSOs export functions that only jump to an unnamed one, where all the time goes.
 */
#pragma once

#include "common/symbols/symbol-table.h"

/* The function of `table` that does nothing but jump to `target`, on x86-64 or ARM64. It reads all
 * the code, so it answers only for files as small as a vDSO. */
bool bc_tail_jump_find(BcElfFile *file, BcSymbolTable *table, uint64_t target,
                       BcTableSymbol *symbol);
