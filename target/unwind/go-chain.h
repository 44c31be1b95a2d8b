/* Crosses to another of Go's stacks without a copy of it, by the return addresses that the kernel
 * found along the frame pointers. That is exact only while each frame is known to keep a record. */
#pragma once

#include "target/unwind/unwinder.h"

/* For a walk that could not read beyond its last address, whose rule is `rule`. `is_first_fp` says
 * that the frame pointer there was still the leaf's. The rest is as for bc_unwinder_walk(). */
BcStackEnd bc_go_follow_chain(const BcUnwinder *unwinder, BcRule rule, bool is_first_fp,
                              uint64_t *addresses, size_t *count, size_t limit);
