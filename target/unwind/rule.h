/* How to get from a frame at one address to its caller's registers. */
#pragma once

#include "kernel-bpf/rules.h"

#include <stdbool.h>
#include <stdint.h>

#define BC_RULE_MAX_SAVED 8
#define BC_RULE_MAX_REACH_BYTES 512
#define BC_BASE_CFA 0xff

typedef enum {
    BC_RULE_NONE,
    BC_RULE_NO_BINARY,
    BC_RULE_ROOT,
    BC_RULE_CALL,
    BC_RULE_FRAME_POINTER, /* a call, by the guess that the function keeps a frame record */
    BC_RULE_CLONE, /* a call in the thread that made the system call, a root in the new one */
    BC_RULE_SIGNAL,
} BcRuleKind;

/* The value base + offset, or with `load` the word stored there. */
typedef struct {
    uint8_t target; /* the register that gets it */
    uint8_t base;   /* a register, or BC_BASE_CFA */
    bool load;
    int32_t offset;
} BcLocation;

/* The CFA is the caller's stack pointer. A register that is not in `saved` is unchanged. */
typedef struct {
    uint8_t kind; /* BcRuleKind */
    uint8_t n_saved;
    uint8_t turn;       /* enum bc_turn */
    bool has_go_record; /* the frame pointer is sure to point at this frame's return address */
    int32_t cfa_addend; /* applied after a load */
    BcLocation cfa;
    BcLocation saved[BC_RULE_MAX_SAVED];
    uint16_t reach_bytes; /* how far past its address the rule is known to hold */
} BcRule;

static inline const BcLocation *bc_rule_saved(const BcRule *self, unsigned target)
{
    for (unsigned i = 0; i < self->n_saved; i++)
        if (self->saved[i].target == target)
            return &self->saved[i];
    return 0;
}
