/* Follows Go's runtime from one stack to another, as kernel-bpf/go.bpf.h does in BPF. */
#pragma once

#include "target/unwind/unwinder.h"

/* What a walk has learned from the frames so far. It starts as zeros. */
typedef struct {
    uint64_t g;
    bool is_scheduling;
} BcGoWalk;

typedef enum {
    BC_GO_STEP,    /* `registers` are now fit for the rule's own step */
    BC_GO_ARRIVED, /* they are the caller's already */
    BC_GO_ROOT,
    BC_GO_LOST,
} BcGoTurn;

/* Call it for each frame, before its rule's step. */
BcGoTurn bc_go_turn(BcGoWalk *walk, const BcUnwinder *unwinder, const BcRule *rule,
                    BcRegisters *registers);

/* Call it after the step of a rule with BC_TURN_INTERRUPTION. */
bool bc_go_resume_interrupted(const BcUnwinder *unwinder, BcRegisters *registers);
