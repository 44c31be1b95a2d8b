/* The rule table says how to step from an address to its caller. The collector fills it, through
 * mmap, with what it needed for the stacks that BPF could not finish. */
#pragma once

#include <linux/types.h>

enum bc_rule_kind {
    BC_STEP_UNKNOWN,
    BC_STEP_FROM_SP,
    BC_STEP_FROM_FP,
    BC_STEP_SIGNAL,
    BC_STEP_ROOT,
    BC_STEP_NO_BINARY,
    BC_STEP_NO_RULE,
};

union bc_step {
    struct {
        __u32 kind : 4;
        __u32 cfa_offset : 28;
        __s16 return_offset; /* from the CFA; 0 where it is still in the link register */
        __s16 fp_offset;     /* from the CFA; 0 where it is unchanged */
    };
    __u64 bits;
};

#define BC_RULE_BUCKETS (1U << 16)
#define BC_RULE_WAYS 2

/* A rule is kept for one address, or for an aligned block that it covers entirely. */
#define BC_RULE_BLOCK_BYTES 64
#define BC_RULE_BLOCK_MARK (1ULL << 63)

struct bc_rule_bucket {
    struct {
        __u64 check; /* tag ^ step, so that an entry read while half written matches nothing */
        __u64 step;
    } ways[BC_RULE_WAYS];
};

/* The tag of an address, or of a marked block, is that number ^ its space. */
static inline __attribute__((always_inline)) __u32 bc_rule_bucket_of(__u64 tag)
{
    return (tag * 0x9e3779b97f4a7c15ULL) >> 48;
}
