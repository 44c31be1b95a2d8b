/* The collector's side of the rule table by which BPF unwinds: see kernel-bpf/stacks.bpf.h.
 *
 * The table is a cache of fixed size. A rule that it lacks, drops or cannot express costs only a
 * copy of the stack. */
#pragma once

#include "kernel-bpf/record.h"
#include "target/unwind/arch.h"

typedef struct {
    const BcArch *arch;
    struct bc_rule_bucket *buckets; /* BC_RULE_BUCKETS of them, which BPF reads meanwhile */
} BcRuleTable;

/* Returns 0 for a rule that BPF cannot follow. */
uint64_t bc_rule_table_step_of(const BcArch *arch, const BcRule *rule);

void bc_rule_table_add(const BcRuleTable *self, uint64_t space, uint64_t address,
                       const BcRule *rule);

/* Reads the whole table. */
void bc_rule_table_forget(const BcRuleTable *self, uint64_t space, uint64_t start, uint64_t end);
