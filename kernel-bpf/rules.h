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

/* What Go's runtime does at an address, beyond an ordinary call. */
enum bc_turn {
    BC_TURN_NONE,
    BC_TURN_GO_ROOT,      /* a root, but not the top of the thread's own stack */
    BC_TURN_SCHEDULER,    /* the thread has let go of any goroutine that led here */
    BC_TURN_INTERRUPTION, /* a signal's handler made it look called, from any instruction */
    BC_TURN_FAR_FRAME,    /* the frame pointer is on another stack, perhaps a lower one */
    BC_TURN_SYSTEM_STACK, /* the frame's true sp is saved in the goroutine */
    BC_TURN_MORE_STACK,   /* the caller's registers are */
    BC_TURN_C_CALL,       /* the frame's true sp follows from a bc_go_c_call at the sp */
    BC_TURN_WIDE_C_CALL,  /* or, in older versions, further up */
};

#define BC_GO_WIDE_C_CALL_OFFSET 40

/* On ARM64 an interruption takes this much stack, to save the link register. */
#define BC_GO_INTERRUPTION_BYTES 16

union bc_step {
    struct {
        __u32 kind : 4;
        __u32 turn : 4;
        __u32 cfa_offset : 24;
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
