#include "target/unwind/unwinder.h"

#include "target/unwind/arm64-link.h"
#include "target/unwind/go-chain.h"
#include "target/unwind/go-turns.h"
#include "target/unwind/x86-64-frame.h"

/* What a step returns, in place of the stack's end, when there is a caller. */
#define GOING BC_N_STACK_ENDS

static BcStackEnd locate(const BcUnwinder *self, const BcRegisters *registers, uint64_t cfa,
                         const BcLocation *location, uint64_t *value)
{
    *value = cfa;
    if (location->base != BC_BASE_CFA && !bc_registers_get(registers, location->base, value))
        return BC_STACK_END_NO_RULE;
    *value += location->offset;
    if (location->load && !self->read_word(self->data, *value, value))
        return BC_STACK_END_UNREADABLE;
    return GOING;
}

static BcStackEnd find_cfa(const BcUnwinder *self, const BcRule *rule, const BcRegisters *registers,
                           uint64_t *cfa)
{
    const BcArch *arch = self->arch;
    const BcLocation *frame_record = bc_rule_saved(rule, arch->fp);
    uint64_t sp = 0;
    if (!bc_registers_get(registers, arch->sp, &sp) && rule->cfa.base == arch->sp && frame_record &&
        frame_record->base == BC_BASE_CFA && bc_registers_get(registers, arch->fp, cfa)) {
        *cfa -= frame_record->offset;
        return GOING;
    }

    const BcStackEnd end = locate(self, registers, 0, &rule->cfa, cfa);
    *cfa += rule->cfa_addend;
    return end == GOING && *cfa < sp && rule->turn != BC_TURN_FAR_FRAME ? BC_STACK_END_NO_RULE
                                                                        : end;
}

static BcStackEnd step_over_call(const BcUnwinder *self, const BcRule *rule, BcRegisters *registers)
{
    const BcArch *arch = self->arch;
    uint64_t cfa;
    BcStackEnd end = find_cfa(self, rule, registers, &cfa);
    if (end != GOING)
        return end;

    const BcRegisters callee = *registers;
    registers->known &= arch->followed;
    for (unsigned i = 0; i < rule->n_saved; i++) {
        const BcLocation *saved = &rule->saved[i];
        uint64_t value;
        end = locate(self, &callee, cfa, saved, &value);
        if (end == GOING)
            bc_registers_set(registers, saved->target, value);
        else if (saved->target == arch->return_address)
            return end;
        else
            registers->known &= ~(1U << saved->target);
    }
    if (!bc_registers_get(registers, arch->return_address, &registers->pc))
        return BC_STACK_END_NO_RULE;
    registers->pc &= self->address_mask;
    registers->pc_is_exact = false;

    /* The caller's own return address is somewhere else. */
    registers->known &= ~(1U << arch->return_address);

    /* On ARM64 a frame record can lie anywhere in its frame, so it does not give the sp. */
    if (rule->kind != BC_RULE_FRAME_POINTER || !arch->has_link_register)
        bc_registers_set(registers, arch->sp, cfa);
    return GOING;
}

static BcStackEnd step_over_signal(const BcUnwinder *self, BcRegisters *registers)
{
    const BcArch *arch = self->arch;
    uint64_t frame;
    if (!bc_registers_get(registers, arch->sp, &frame)) {
        /* ARM64's kernel puts a frame record after a context whose size varies. */
        return BC_STACK_END_NO_RULE;
    }
    for (unsigned number = 0; number <= arch->n_registers; number++) {
        uint64_t value;
        if (!self->read_word(self->data, frame + sizeof value * arch->signal_words[number], &value))
            return BC_STACK_END_UNREADABLE;
        if (number < arch->n_registers)
            bc_registers_set(registers, number, value);
        else
            registers->pc = value;
    }
    registers->pc_is_exact = true;
    return GOING;
}

static BcStackEnd step(const BcUnwinder *self, const BcRule *rule, BcRegisters *registers)
{
    uint64_t result;
    switch ((BcRuleKind)rule->kind) {
    case BC_RULE_NONE:
        return BC_STACK_END_NO_RULE;
    case BC_RULE_NO_BINARY:
        return BC_STACK_END_NO_BINARY;
    case BC_RULE_ROOT:
        return BC_STACK_END_ROOT;
    case BC_RULE_SIGNAL:
        return step_over_signal(self, registers);
    case BC_RULE_CLONE:
        if (bc_registers_get(registers, self->arch->syscall_result, &result) && result == 0)
            return BC_STACK_END_ROOT;
        return step_over_call(self, rule, registers);
    case BC_RULE_FRAME_POINTER:
        /* Whatever goes wrong with a guess, the cause is the lack of a rule. */
        return step_over_call(self, rule, registers) == GOING ? GOING : BC_STACK_END_NO_RULE;
    case BC_RULE_CALL:
        bc_x86_64_find_frame_pointer(self, rule, registers);
        bc_arm64_find_link(self, rule, registers);
        break;
    }
    return step_over_call(self, rule, registers);
}

static BcStackEnd turn_and_step(const BcUnwinder *self, BcGoWalk *go, const BcRule *rule,
                                BcRegisters *registers)
{
    switch (bc_go_turn(go, self, rule, registers)) {
    case BC_GO_ARRIVED:
        return GOING;
    case BC_GO_ROOT:
        return BC_STACK_END_ROOT;
    case BC_GO_LOST:
        return BC_STACK_END_UNREADABLE;
    case BC_GO_STEP:
        break;
    }
    const BcStackEnd end = step(self, rule, registers);
    if (end == GOING && rule->turn == BC_TURN_INTERRUPTION &&
        !bc_go_resume_interrupted(self, registers))
        return BC_STACK_END_UNREADABLE;
    return end;
}

BcStackEnd bc_unwinder_walk(const BcUnwinder *self, BcRegisters registers, uint64_t *addresses,
                            size_t *count, size_t limit)
{
    const uint64_t first_fp = registers.values[self->arch->fp];
    BcGoWalk go = {0};
    BcStackEnd end = GOING;
    while (end == GOING) {
        if (*count == limit)
            return BC_STACK_END_DEPTH_LIMIT;

        const uint64_t address = registers.pc - !registers.pc_is_exact;
        BcRule rule;
        if (!self->find_rule(self->data, address, registers.pc_is_exact, &rule)) {
            /* A leaf is where the thread was, mapped or not. Anything else is no return address. */
            if (*count)
                return BC_STACK_END_NO_RULE;
            rule = (BcRule){.kind = BC_RULE_NO_BINARY};
        }
        /* No call precedes a signal trampoline. */
        addresses[(*count)++] = rule.kind == BC_RULE_SIGNAL ? registers.pc : address;
        uint64_t fp;
        const bool is_first_fp =
            bc_registers_get(&registers, self->arch->fp, &fp) && fp == first_fp;
        end = turn_and_step(self, &go, &rule, &registers);
        if (end == BC_STACK_END_UNREADABLE)
            end = bc_go_follow_chain(self, rule, is_first_fp, addresses, count, limit);
    }
    return end;
}
