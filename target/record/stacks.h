/* Puts whole stacks into the report, and has each new frame named. */
#pragma once

#include "target/record/kernel-frames.h"
#include "target/record/pythons.h"
#include "target/record/user-stacks.h"

typedef struct BcStacks BcStacks;

typedef struct {
    uint32_t id;
    uint32_t gil_holder; /* see bc_python_stacks_weave() */
} BcAddedStack;

/* `rule_table` may be NULL. */
BcStacks *bc_stacks_new(BcCatalog *catalog, BcModules *modules, BcPythons *pythons, BcJit *jit,
                        BcKernelSymbols *kernel_symbols, const BcRuleTable *rule_table);
void bc_stacks_free(BcStacks *self);

/* The id is 0 for a wait's stack that was taken after the thread had moved on. */
BcAddedStack bc_stacks_add_event(BcStacks *self, const BcEvent *event, BcLiveProcess *process);

/* A sleeper can wake while it is read, so its stack is first read and then added, if it did not. */
void bc_stacks_read_sleeper(BcStacks *self, const BcLiveThread *thread,
                            const BcRegisters *registers, bool leaf_only);
BcAddedStack bc_stacks_add_sleeper(BcStacks *self, const BcLiveThread *thread);

/* See bc_namer_collect(). */
size_t bc_stacks_collect_names(BcStacks *self, int64_t timeout_ns);

void bc_stacks_describe(const BcStacks *self, bool is_final);
