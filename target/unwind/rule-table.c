#include "target/unwind/rule-table.h"

#define MAX_CFA_OFFSET (1 << 24)

static bool saved_offset(const BcRule *rule, unsigned target, __s16 *offset)
{
    const BcLocation *saved = bc_rule_saved(rule, target);
    *offset = (__s16)(saved ? saved->offset : 0);
    return !saved ||
           (saved->base == BC_BASE_CFA && saved->load && *offset && *offset == saved->offset);
}

static uint64_t step_of_call(const BcArch *arch, const BcRule *rule)
{
    const BcLocation cfa = rule->cfa;
    __s16 return_offset, fp_offset;
    if ((cfa.base != arch->sp && cfa.base != arch->fp) || cfa.load || cfa.offset < 0 ||
        cfa.offset >= MAX_CFA_OFFSET || !saved_offset(rule, arch->return_address, &return_offset) ||
        !saved_offset(rule, arch->fp, &fp_offset))
        return 0;
    const union bc_step step = {
        .kind = cfa.base == arch->sp ? BC_STEP_FROM_SP : BC_STEP_FROM_FP,
        .turn = rule->turn,
        .cfa_offset = cfa.offset,
        .return_offset = return_offset,
        .fp_offset = fp_offset,
    };
    return step.bits;
}

uint64_t bc_rule_table_step_of(const BcArch *arch, const BcRule *rule)
{
    switch ((BcRuleKind)rule->kind) {
    case BC_RULE_CALL:
        return step_of_call(arch, rule);
    case BC_RULE_FRAME_POINTER:
        /* On ARM64 this step loses the sp, which BPF cannot do without. */
        return arch->has_link_register ? 0 : step_of_call(arch, rule);
    case BC_RULE_ROOT:
        return (union bc_step){.kind = BC_STEP_ROOT, .turn = rule->turn}.bits;
    case BC_RULE_SIGNAL:
        return (union bc_step){.kind = BC_STEP_SIGNAL}.bits;
    case BC_RULE_NO_BINARY:
        return (union bc_step){.kind = BC_STEP_NO_BINARY}.bits;
    case BC_RULE_NONE:
        return (union bc_step){.kind = BC_STEP_NO_RULE}.bits;
    case BC_RULE_CLONE:
        break;
    }
    return 0;
}

/* The newest entry goes first, and the oldest falls out. */
static void put(const BcRuleTable *self, uint64_t tag, uint64_t step)
{
    struct bc_rule_bucket *bucket = &self->buckets[bc_rule_bucket_of(tag)];
    for (int way = 0; way < BC_RULE_WAYS; way++)
        if (bucket->ways[way].check == (tag ^ step) && bucket->ways[way].step == step)
            return;
    for (int way = BC_RULE_WAYS - 1; way > 0; way--)
        bucket->ways[way] = bucket->ways[way - 1];
    bucket->ways[0].check = tag ^ step;
    bucket->ways[0].step = step;
}

void bc_rule_table_add(const BcRuleTable *self, uint64_t space, uint64_t address,
                       const BcRule *rule)
{
    const uint64_t step = bc_rule_table_step_of(self->arch, rule);
    if (!step)
        return;
    put(self, address ^ space, step);

    const uint64_t end = address + rule->reach_bytes + 1;
    for (uint64_t block = (address + BC_RULE_BLOCK_BYTES - 1) & -(uint64_t)BC_RULE_BLOCK_BYTES;
         block + BC_RULE_BLOCK_BYTES <= end; block += BC_RULE_BLOCK_BYTES)
        put(self, (block | BC_RULE_BLOCK_MARK) ^ space, step);
}

void bc_rule_table_forget(const BcRuleTable *self, uint64_t space, uint64_t start, uint64_t end)
{
    for (struct bc_rule_bucket *bucket = self->buckets; bucket < self->buckets + BC_RULE_BUCKETS;
         bucket++) {
        for (int way = 0; way < BC_RULE_WAYS; way++) {
            const uint64_t tag = bucket->ways[way].check ^ bucket->ways[way].step;
            const uint64_t address = (tag ^ space) & ~BC_RULE_BLOCK_MARK;
            if (address >= start && address < end)
                bucket->ways[way].check = bucket->ways[way].step = 0;
        }
    }
}
