/* The user part of stacks: finishes the walks that a source handed over, teaches BPF the rules that
 * they needed, and checks those that it finished where the code has changed since. */
#pragma once

#include "target/record/roster.h"
#include "target/stream/event.h"
#include "target/unwind/rule-table.h"

typedef struct {
    uint64_t addresses[BC_MAX_USER_FRAMES]; /* leaf first */
    size_t count;
    BcStackEnd end;
} BcUserStack;

/* `rule_table` may be NULL. */
void bc_user_stack_from_event(BcUserStack *self, const BcEvent *event, BcLiveProcess *process,
                              const BcRuleTable *rule_table);

/* Reads the memory of a thread that is blocked. */
void bc_user_stack_from_sleeper(BcUserStack *self, const BcLiveThread *thread,
                                const BcRegisters *registers);
