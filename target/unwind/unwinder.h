/* Walks a user stack. It sees memory and rules only through callbacks, so it needs no process. */
#pragma once

#include "common/format/rows.h"
#include "target/unwind/arch.h"

typedef struct {
    const BcArch *arch;
    uint64_t address_mask;
    bool (*read_word)(void *data, uint64_t address, uint64_t *word);

    /* Returns false where `address` is not in executable memory. */
    bool (*find_rule)(void *data, uint64_t address, bool pc_is_exact, BcRule *rule);
    void *data;

    /* May be NULL. The middle of the range must be code; what lies outside its section is zeros. */
    bool (*read_code)(void *data, uint64_t address, void *to, size_t bytes);

    /* The pc and then the return addresses along the frame pointers, if the kernel gave them. */
    const uint64_t *chain;
    size_t n_chain;
} BcUnwinder;

/* Appends to `addresses`, leaf first, until `*count` reaches `limit`. A caller's address is its
 * return address less one. */
BcStackEnd bc_unwinder_walk(const BcUnwinder *self, BcRegisters registers, uint64_t *addresses,
                            size_t *count, size_t limit);
