#include "target/record/user-stacks.h"

#include "target/subject/memory.h"
#include "target/unwind/unwinder.h"

#include <string.h>

#define PAGE_BYTES 4096

typedef struct {
    BcAddressSpace *space;
    const BcRuleTable *rule_table;
    uint64_t rule_space;

    const uint8_t *pieces; /* BcStackPiece */
    size_t pieces_bytes;
    size_t last_used;
    pid_t sleeper;       /* whose last page read is the only piece */
    bool lacks_red_zone; /* until the first rule has been found */
    const uint64_t *chain;
    size_t n_chain;
} Walk;

static bool read_copied_word(void *data, uint64_t address, uint64_t *word)
{
    Walk *walk = data;
    if (!walk->pieces_bytes)
        return false;
    size_t at = walk->last_used;
    do {
        const BcStackPiece *piece = (const BcStackPiece *)(walk->pieces + at);
        const uint64_t offset = address - piece->address;
        if (offset < piece->bytes && piece->bytes - offset >= sizeof *word) {
            memcpy(word, piece->data + offset, sizeof *word);
            walk->last_used = at;
            return true;
        }
        at = (at + bc_stack_piece_size(piece->bytes)) % walk->pieces_bytes;
    } while (at != walk->last_used);
    return false;
}

static bool read_live_word(void *data, uint64_t address, uint64_t *word)
{
    Walk *walk = data;
    if (read_copied_word(walk, address, word))
        return true;
    BcStackPiece *page = (BcStackPiece *)walk->pieces;
    *page = (BcStackPiece){address & -(uint64_t)PAGE_BYTES, PAGE_BYTES};
    const bool is_read =
        bc_memory_read(walk->sleeper, page->address, page->data, PAGE_BYTES) == PAGE_BYTES;
    walk->pieces_bytes = is_read ? bc_stack_piece_size(PAGE_BYTES) : 0;
    return read_copied_word(walk, address, word);
}

/* In an epilogue, x86's rules still point at the slots of registers that have been popped. Those
 * lie below the sp, where perf's copy does not reach, and the registers have the same values. */
static void forget_popped_registers(BcRule *rule)
{
    if (rule->kind != BC_RULE_CALL || rule->cfa.base != bc_arch_native()->sp || rule->cfa.load)
        return;
    for (unsigned i = rule->n_saved; i--;) {
        const BcLocation *saved = &rule->saved[i];
        if (saved->base == BC_BASE_CFA && saved->load && rule->cfa.offset + saved->offset < 0)
            rule->saved[i] = rule->saved[--rule->n_saved];
    }
}

static bool find_rule(void *data, uint64_t address, bool pc_is_exact, BcRule *rule)
{
    Walk *walk = data;
    if (!bc_address_space_rule_at(walk->space, address, pc_is_exact, rule))
        return false;
    if (walk->lacks_red_zone)
        forget_popped_registers(rule);
    walk->lacks_red_zone = false;
    if (walk->rule_table)
        bc_rule_table_add(walk->rule_table, walk->rule_space, address, rule);
    return true;
}

static bool read_code(void *data, uint64_t address, void *to, size_t bytes)
{
    const Walk *walk = data;
    const BcMapping *mapping = bc_address_space_find(walk->space, address + bytes / 2);
    return mapping && bc_module_read_code(mapping->module, address - mapping->bias, to, bytes);
}

static void unwind(BcUserStack *self, Walk *walk, const BcRegisters *registers)
{
    const BcUnwinder unwinder = {
        .arch = bc_arch_native(),
        .address_mask = bc_arch_native_address_mask(),
        .read_word = walk->sleeper ? read_live_word : read_copied_word,
        .find_rule = find_rule,
        .data = walk,
        .read_code = read_code,
        .chain = walk->chain,
        .n_chain = walk->n_chain,
    };
    self->end =
        bc_unwinder_walk(&unwinder, *registers, self->addresses, &self->count, BC_MAX_USER_FRAMES);
}

/* Between a library's replacement and our seeing it, BPF still has the old one's rules. Then the
 * frames beyond the first one in the new library cannot be trusted. */
static bool cut_if_outdated(BcUserStack *self, BcAddressSpace *space, uint64_t step_sum)
{
    size_t trusted = 0;
    for (size_t i = 0; i < self->count && !trusted; i++) {
        const BcMapping *mapping = bc_address_space_find(space, self->addresses[i]);
        if (mapping && mapping->replaced_other_code)
            trusted = i + 1;
    }
    bool pc_is_exact = true;
    for (size_t i = 0; trusted && i < self->count; i++) {
        BcRule rule = {0};
        /* A trampoline is listed at its own address, which no call precedes. */
        bc_address_space_rule_at(space, self->addresses[i], true, &rule);
        if (!pc_is_exact && rule.kind != BC_RULE_SIGNAL)
            bc_address_space_rule_at(space, self->addresses[i], false, &rule);
        step_sum -= bc_rule_table_step_of(bc_arch_native(), &rule);
        pc_is_exact = rule.kind == BC_RULE_SIGNAL || rule.turn == BC_TURN_INTERRUPTION;
    }
    if (!trusted || !step_sum)
        return false;
    self->count = trusted;
    self->end = BC_STACK_END_NO_RULE;
    return true;
}

/* The kernel follows the chain into whatever a function without a frame pointer left there. */
static void tidy_frame_pointer_chain(BcUserStack *self, BcAddressSpace *space)
{
    self->end = BC_STACK_END_NO_RULE;
    for (size_t i = 1; i < self->count; i++) {
        BcRule rule;
        self->addresses[i] = (self->addresses[i] & bc_arch_native_address_mask()) - 1;
        if (!bc_address_space_rule_at(space, self->addresses[i], false, &rule)) {
            self->count = i;
        } else if (rule.kind == BC_RULE_ROOT) {
            self->count = i + 1;
            self->end = BC_STACK_END_ROOT;
        }
    }
}

static BcStackEnd end_of_walk(enum bc_walk walk)
{
    switch (walk) {
    case BC_WALK_ROOT:
        return BC_STACK_END_ROOT;
    case BC_WALK_TOO_DEEP:
        return BC_STACK_END_DEPTH_LIMIT;
    case BC_WALK_NO_BINARY:
        return BC_STACK_END_NO_BINARY;
    case BC_WALK_NO_RULE:
        return BC_STACK_END_NO_RULE;
    case BC_WALK_LEAF_ONLY:
        return BC_STACK_END_NOT_UNWOUND;
    default:
        return BC_STACK_END_KERNEL_ONLY;
    }
}

void bc_user_stack_from_event(BcUserStack *self, const BcEvent *event, BcLiveProcess *process,
                              const BcRuleTable *rule_table)
{
    const BcStackEvent *stack = &event->stack;
    const enum bc_walk how = process->is_in_exec ? BC_WALK_NO_USER : stack->walk;
    self->end = end_of_walk(how);
    /* With a walk that is ours from its start, any frames are the kernel's by frame pointers. */
    const size_t n_chain = how == BC_WALK_HANDED_OVER ? stack->n_user : 0;
    self->count = how == BC_WALK_NO_USER || n_chain ? 0 : MIN(stack->n_user, BC_MAX_USER_FRAMES);
    memcpy(self->addresses, bc_stack_event_user(event), self->count * sizeof *self->addresses);

    if (how == BC_WALK_FRAME_POINTERS) {
        tidy_frame_pointer_chain(self, process->space);
        return;
    }
    if (how != BC_WALK_LEAF_ONLY && process->had_code_replaced &&
        cut_if_outdated(self, process->space, stack->step_sum))
        return;
    if (how >= BC_WALK_HANDED_OVER) {
        Walk walk = {
            .space = process->space,
            .rule_table = rule_table,
            .rule_space = process->rule_space = stack->space,
            .pieces = bc_stack_event_pieces(event),
            .pieces_bytes = stack->pieces_bytes,
            .chain = bc_stack_event_user(event),
            .n_chain = n_chain,
        };
        const BcRegisters *registers = bc_stack_event_registers(event);
        uint64_t word;
        walk.lacks_red_zone =
            !rule_table &&
            !read_copied_word(&walk, registers->values[bc_arch_native()->sp] - sizeof word, &word);
        unwind(self, &walk, registers);
    }
}

void bc_user_stack_from_sleeper(BcUserStack *self, const BcLiveThread *thread,
                                const BcRegisters *registers)
{
    g_autofree uint8_t *page = g_malloc(bc_stack_piece_size(PAGE_BYTES));
    Walk walk = {
        .space = thread->process->space,
        .pieces = page,
        .sleeper = (pid_t)thread->row.tid,
    };
    self->count = 0;
    self->end = BC_STACK_END_KERNEL_ONLY;
    if (registers->pc && !thread->process->is_in_exec)
        unwind(self, &walk, registers);
}
