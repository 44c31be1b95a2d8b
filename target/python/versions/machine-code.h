/* A file's functions and their instructions, with no help from symbols. */
#pragma once

#include "common/symbols/binary.h"
#include "common/symbols/range-index.h"
#include "target/python/versions/instructions.h"

typedef struct BcMachineCode BcMachineCode;

/* Holds all the file's code in memory. NULL if that is too much, or cannot be read. */
BcMachineCode *bc_machine_code_load(BcBinary *binary);
void bc_machine_code_free(BcMachineCode *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcMachineCode, bc_machine_code_free)

/* What .eh_frame describes as one function, which may be a part of one. NULL if there is none. */
const BcRange *bc_machine_code_extent(const BcMachineCode *self, uint64_t address);

/* The walk is empty where there is no code. */
BcInstructions bc_machine_code_walk(const BcMachineCode *self, uint64_t address, uint64_t bytes);

/* Of BcRange: `function`, then the parts that the compiler or BOLT moved out of it. */
GArray *bc_machine_code_parts(const BcMachineCode *self, BcRange function);

/* Of BcInstruction, in order: each call of an imported function, whose address is in one of `slots`
 * (uint64_t), be it direct or by way of the PLT. Its target is the slot. */
GArray *bc_machine_code_calls(const BcMachineCode *self, const GArray *slots);
