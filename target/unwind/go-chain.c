#include "target/unwind/go-chain.h"

static uint64_t caller_at(const BcUnwinder *unwinder, size_t index)
{
    return (unwinder->chain[index] & unwinder->address_mask) - 1;
}

static size_t index_of(const BcUnwinder *unwinder, uint64_t address)
{
    size_t index = 1;
    while (index < unwinder->n_chain && caller_at(unwinder, index) != address)
        index++;
    return index;
}

BcStackEnd bc_go_follow_chain(const BcUnwinder *unwinder, BcRule rule, bool is_first_fp,
                              uint64_t *addresses, size_t *count, size_t limit)
{
    if (rule.turn != BC_TURN_FAR_FRAME && rule.turn != BC_TURN_SYSTEM_STACK)
        return BC_STACK_END_UNREADABLE;
    size_t index = is_first_fp ? 0 : index_of(unwinder, addresses[*count - 1]);
    while (rule.has_go_record && ++index < unwinder->n_chain) {
        const uint64_t address = caller_at(unwinder, index);
        if (*count == limit)
            return BC_STACK_END_DEPTH_LIMIT;
        if (!unwinder->find_rule(unwinder->data, address, false, &rule) ||
            rule.kind == BC_RULE_SIGNAL)
            break;
        addresses[(*count)++] = address;
        if (rule.kind == BC_RULE_ROOT)
            return BC_STACK_END_ROOT;
    }
    return BC_STACK_END_UNREADABLE;
}
