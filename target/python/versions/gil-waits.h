/* Finds the calls in which CPython waits for the GIL, wherever the compiler inlined them. */
#pragma once

#include "target/python/versions/dynamic-symbols.h"
#include "target/python/versions/machine-code.h"

/* Each range is a call instruction, less its first byte. Never NULL. */
BcRangeIndex *bc_gil_waits_find(const BcDynamicSymbols *symbols, const BcMachineCode *code);
