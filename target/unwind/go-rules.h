/* Unwind rules for Go code, from its table of functions.
 *
 * That gives the frame's size at every instruction. The runtime's few functions that start a stack
 * or switch to another are known by name, and their rules have a turn (see kernel-bpf/rules.h). */
#pragma once

#include "common/symbols/go-table.h"
#include "target/unwind/arch.h"

/* `address` is as for bc_cfi_rule_at(). Returns false outside Go's code. */
bool bc_go_rule_at(const BcGoTable *table, const BcArch *arch, uint64_t address, bool pc_is_exact,
                   BcRule *rule);
