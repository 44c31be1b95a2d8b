/* A binary's unwind rules, worked out for each address when first asked for.
 *
 * In order, a rule comes from Go's table, .eh_frame, .debug_frame, the separate debug file, the
 * machine code, nearness to the entry point, and last the guess that there is a frame pointer. */
#pragma once

#include "common/symbols/binary.h"
#include "target/unwind/arch.h"

typedef struct BcCfi BcCfi;

/* `can_start` is for a program or a loader. A library's entry point, where it has one, is any code.
 */
BcCfi *bc_cfi_new(BcBinary *binary, const BcArch *arch, bool can_start);
void bc_cfi_free(BcCfi *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCfi, bc_cfi_free)

/* `address` is an ELF virtual address: a pc, or a return address less one. */
BcRule bc_cfi_rule_at(BcCfi *self, uint64_t address, bool pc_is_exact);

/* The middle of the range must be code. What lies outside its section is given as zeros. */
bool bc_cfi_read_code(BcCfi *self, uint64_t address, void *to, size_t bytes);
