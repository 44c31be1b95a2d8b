/* Made-up stacks whose callers are known, on both architectures. */
#include "target/unwind/expression.h"
#include "target/unwind/rule-table.h"
#include "target/unwind/unwinder.h"

#include <dwarf.h>

#define STACK 0x7000
#define SIGNED(address) ((address) | UINT64_C(0x2a) << 48)

enum {
    RBX = 3,
    RBP = 6,
    RSP = 7,
    RIP = 16,
    FP = 29,
    LR = 30,
    SP = 31
};

/* Function n spans the addresses n * 0x100 to n * 0x100 + 0xff. */
typedef struct {
    BcRule rules[8];
    uint64_t words[128];
    uint32_t code[8 * 0x100 / 4];
} World;

static bool read_word(void *data, uint64_t address, uint64_t *word)
{
    const World *world = data;
    if (address - STACK >= sizeof world->words)
        return false;
    *word = world->words[(address - STACK) / 8];
    return true;
}

static bool find_rule(void *data, uint64_t address, bool pc_is_exact, BcRule *rule)
{
    const World *world = data;
    if (address < 0x100 || address / 0x100 >= G_N_ELEMENTS(world->rules))
        return false;
    *rule = world->rules[address / 0x100];
    return true;
}

static bool read_code(void *data, uint64_t address, void *to, size_t bytes)
{
    const World *world = data;
    if (address > sizeof world->code || bytes > sizeof world->code - address)
        return false;
    memcpy(to, (const char *)world->code + address, bytes);
    return true;
}

static void assert_walk(const BcArch *arch, World *world, BcRegisters registers,
                        const char *expected, BcStackEnd expected_end)
{
    const BcUnwinder unwinder = {arch,     (UINT64_C(1) << 48) - 1, read_word, find_rule, world,
                                 read_code};
    uint64_t addresses[6];
    size_t count = 0;
    const BcStackEnd end =
        bc_unwinder_walk(&unwinder, registers, addresses, &count, G_N_ELEMENTS(addresses));
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%x", i ? " " : "", (unsigned)addresses[i]);
    g_assert_cmpstr(text->str, ==, expected);
    g_assert_cmpint(end, ==, expected_end);
}

static BcRegisters at(const BcArch *arch, uint64_t pc)
{
    BcRegisters registers = {.pc = pc, .pc_is_exact = true};
    bc_registers_set(&registers, arch->sp, STACK);
    return registers;
}

static BcRule x86_frame(uint8_t base, int32_t bytes)
{
    return (BcRule){BC_RULE_CALL, 1, .cfa = {0, base, false, bytes},
                    .saved = {{RIP, BC_BASE_CFA, true, -8}}};
}

static BcRule arm64_frame(int32_t bytes)
{
    return (BcRule){BC_RULE_CALL, 2, .cfa = {0, SP, false, bytes},
                    .saved = {{FP, BC_BASE_CFA, true, -bytes}, {LR, BC_BASE_CFA, true, 8 - bytes}}};
}

static void test_each_stack_says_why_it_ended(void)
{
    const BcArch *arch = &bc_arch_x86_64;
    World world = {.rules = {[1] = x86_frame(RSP, 16)}, .words = {[1] = 0x210}};
    assert_walk(arch, &world, at(arch, 0x100), "100 20f", BC_STACK_END_NO_RULE);
    world.rules[2].kind = BC_RULE_ROOT;
    assert_walk(arch, &world, at(arch, 0x100), "100 20f", BC_STACK_END_ROOT);
    world.rules[2].kind = BC_RULE_NO_BINARY;
    assert_walk(arch, &world, at(arch, 0x100), "100 20f", BC_STACK_END_NO_BINARY);
    world.rules[2] = x86_frame(RSP, 4096);
    assert_walk(arch, &world, at(arch, 0x100), "100 20f", BC_STACK_END_UNREADABLE);
    world.rules[2] = x86_frame(RSP, 0);
    assert_walk(arch, &world, at(arch, 0x100), "100 20f 20f 20f 20f 20f", BC_STACK_END_DEPTH_LIMIT);
    world.words[1] = 0xdead;
    assert_walk(arch, &world, at(arch, 0x100), "100", BC_STACK_END_NO_RULE);
}

static void test_cfa_follows_a_register_that_a_callee_saved(void)
{
    const BcArch *arch = &bc_arch_x86_64;
    World world = {
        .rules = {[1] = x86_frame(RSP, 16), x86_frame(RBX, 32), {BC_RULE_ROOT}},
        .words = {STACK + 64, 0x210, [11] = 0x310},
    };
    world.rules[1].saved[world.rules[1].n_saved++] = (BcLocation){RBX, BC_BASE_CFA, true, -16};
    assert_walk(arch, &world, at(arch, 0x100), "100 20f 30f", BC_STACK_END_ROOT);
    g_assert_cmpuint(bc_rule_table_step_of(arch, &world.rules[2]), ==, 0);
}

static void test_arm64_leaf_has_its_caller_once_and_unsigned(void)
{
    const BcArch *arch = &bc_arch_arm64;
    const BcRule leaf = {BC_RULE_CALL, .cfa = {0, SP}};
    World world = {.rules = {[1] = leaf, arm64_frame(32), {BC_RULE_ROOT}},
                   .words = {[1] = SIGNED(0x310)}};
    BcRegisters registers = at(arch, 0x104);
    bc_registers_set(&registers, LR, SIGNED(0x210));
    assert_walk(arch, &world, registers, "104 20f 30f", BC_STACK_END_ROOT);

    world.rules[2] = leaf;
    assert_walk(arch, &world, registers, "104 20f", BC_STACK_END_NO_RULE);
}

static void put_call(World *world, int from, int to)
{
    world->code[from / 4] = 0x94000000 | ((to - from) / 4 & 0x3ffffff);
}

static void test_arm64_sleeper_finds_the_one_caller_of_its_leaf(void)
{
    const BcArch *arch = &bc_arch_arm64;
    const uint32_t nop = 0xd503201f;
    const BcRule leaf = {BC_RULE_CALL, .cfa = {0, SP}};
    World world = {
        .rules = {[1] = leaf, arm64_frame(32), {BC_RULE_ROOT}},
        .words = {[1] = SIGNED(0x310)},
        .code = {[0x100 / 4] = nop, nop, [0x200 / 4] = nop, nop, nop},
    };
    put_call(&world, 0x30c, 0x200);
    assert_walk(arch, &world, at(arch, 0x108), "108", BC_STACK_END_NO_RULE);
    put_call(&world, 0x204, 0x100);
    assert_walk(arch, &world, at(arch, 0x108), "108 207 30f", BC_STACK_END_ROOT);

    /* With the caller's record elsewhere, the word at the sp is a stale one. */
    world.rules[2].cfa.offset = 64;
    assert_walk(arch, &world, at(arch, 0x108), "108", BC_STACK_END_NO_RULE);
    world.rules[2] = arm64_frame(32);
    put_call(&world, 0x208, 0x100);
    assert_walk(arch, &world, at(arch, 0x108), "108", BC_STACK_END_NO_RULE);
}

static void test_arm64_recovers_from_a_frame_without_cfi(void)
{
    const BcArch *arch = &bc_arch_arm64;
    World world = {
        .rules = {[1] = arch->frame_pointer_rule, arm64_frame(48), arm64_frame(16), {BC_RULE_ROOT}},
        .words = {STACK + 80, 0x210, [11] = 0x310, [17] = 0x410},
    };
    BcRegisters registers = at(arch, 0x104);
    bc_registers_set(&registers, FP, STACK);
    assert_walk(arch, &world, registers, "104 20f 30f 40f", BC_STACK_END_ROOT);
}

static void test_arm64_link_register_holds_again_after_a_signal(void)
{
    const BcArch *arch = &bc_arch_arm64;
    const BcRule leaf = {BC_RULE_CALL, .cfa = {0, SP}};
    /* 128 bytes of siginfo, 176 of ucontext and the fault address precede x0. */
    const size_t x0 = (128 + 176 + 8) / 8;
    World world = {.rules = {[1] = leaf, {BC_RULE_SIGNAL}, leaf, {BC_RULE_ROOT}}};
    world.words[x0 + LR] = 0x410;
    world.words[x0 + SP] = STACK + 900;
    world.words[x0 + SP + 1] = 0x300;
    BcRegisters registers = at(arch, 0x104);
    bc_registers_set(&registers, LR, 0x204);
    assert_walk(arch, &world, registers, "104 204 300 40f", BC_STACK_END_ROOT);
}

static void test_plt_expression_depends_on_the_place_in_the_stub(void)
{
    const Dwarf_Op ops[] = {{DW_OP_breg7, 8}, {DW_OP_breg16}, {DW_OP_lit15},
                            {DW_OP_and},      {DW_OP_lit11},  {DW_OP_ge},
                            {DW_OP_lit3},     {DW_OP_shl},    {DW_OP_plus}};
    for (uint64_t pc = 0x1030; pc < 0x1040; pc++) {
        BcReduced cfa;
        g_assert_true(
            bc_expression_reduce(&bc_arch_x86_64, pc, ops, G_N_ELEMENTS(ops), false, &cfa));
        g_assert_cmpint(cfa.location.base, ==, RSP);
        g_assert_cmpint(cfa.location.offset, ==, pc < 0x103b ? 8 : 16);
        g_assert_true(cfa.depends_on_pc);
    }
}

static void test_expression_that_cannot_be_reduced_is_refused(void)
{
    const Dwarf_Op wrong[][3] = {
        {{DW_OP_breg7}, {DW_OP_deref}, {DW_OP_deref}}, {{DW_OP_breg7}, {DW_OP_breg6}, {DW_OP_plus}},
        {{DW_OP_plus}, {DW_OP_plus}, {DW_OP_plus}},    {{DW_OP_lit1}, {DW_OP_lit2}, {DW_OP_plus}},
        {{DW_OP_breg7}, {DW_OP_lit2}, {DW_OP_mul}},
    };
    BcReduced reduced;
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_false(bc_expression_reduce(&bc_arch_x86_64, 0, wrong[i], 3, false, &reduced));
}

static bool table_has(const BcRuleTable *table, uint64_t space, uint64_t key)
{
    const struct bc_rule_bucket *bucket = &table->buckets[bc_rule_bucket_of(key ^ space)];
    for (int way = 0; way < BC_RULE_WAYS; way++)
        if ((bucket->ways[way].check ^ bucket->ways[way].step) == (key ^ space))
            return true;
    return false;
}

static void test_rule_table_holds_only_whole_blocks_and_forgets_by_process(void)
{
    g_autofree struct bc_rule_bucket *buckets = g_new0(struct bc_rule_bucket, BC_RULE_BUCKETS);
    const BcRuleTable table = {&bc_arch_x86_64, buckets};
    const uint64_t one = 0x1234567890abcdef, other = 0xfedcba0987654321;
    BcRule rule = x86_frame(RSP, 16);
    rule.reach_bytes = 0xa0;
    bc_rule_table_add(&table, one, 0x1010, &rule);
    bc_rule_table_add(&table, other, 0x1010, &rule);

    g_assert_true(table_has(&table, one, 0x1010));
    g_assert_false(table_has(&table, one, 0x1000 | BC_RULE_BLOCK_MARK));
    g_assert_true(table_has(&table, one, 0x1040 | BC_RULE_BLOCK_MARK));
    g_assert_false(table_has(&table, one, 0x1080 | BC_RULE_BLOCK_MARK));

    bc_rule_table_forget(&table, one, 0x1000, 0x2000);
    g_assert_false(table_has(&table, one, 0x1010));
    g_assert_false(table_has(&table, one, 0x1040 | BC_RULE_BLOCK_MARK));
    g_assert_true(table_has(&table, other, 0x1010));
}

static void test_arm64_rule_follows_a_frame_that_its_cfi_lags(void)
{
    /* As clang 14 writes a function, with the frame's size at each instruction. */
    static const uint32_t code[] = {
        0xd503233f, /* paciasp */
        0xd10083ff, /* sub sp, sp, #32 */
        0xa9017bfd, /* stp x29, x30, [sp, #16] */
        0x910043fd, /* add x29, sp, #16 */
        0x94000004, /* bl; its CFI starts here, and holds to the end */
        0xa9417bfd, /* ldp x29, x30, [sp, #16] */
        0x910083ff, /* add sp, sp, #32 */
        0xd50323bf, /* autiasp */
        0xd65f03c0, /* ret */
    };
    static const int32_t frame_bytes[] = {0, 0, 32, 32, 32, 32, 32, 0, 0};
    const BcRule body = {BC_RULE_CALL, 2, .cfa = {0, FP, false, 16},
                         .saved = {{FP, BC_BASE_CFA, true, -16}, {LR, BC_BASE_CFA, true, -8}}};
    for (size_t i = 0; i < G_N_ELEMENTS(code); i++) {
        BcRule rule = i < 4 ? (BcRule){BC_RULE_CALL, .cfa = {0, SP}} : body;
        rule.reach_bytes = 4 * (G_N_ELEMENTS(code) - i) - 1;
        bc_arch_arm64.amend_rule((const uint8_t *)code, sizeof code, 4 * i, &rule);
        g_assert_cmpint(rule.cfa.base, ==, i == 4 || i == 5 ? FP : SP);
        g_assert_cmpint(rule.cfa.offset + (rule.cfa.base == FP ? 16 : 0), ==, frame_bytes[i]);
        g_assert_cmpint(rule.n_saved, ==, i >= 3 && i <= 6 ? 2 : 0);
        if (i == 4)
            g_assert_cmpint(rule.reach_bytes, ==, 7);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/unwinder/each-stack-says-why-it-ended", test_each_stack_says_why_it_ended);
    g_test_add_func("/unwinder/cfa-follows-a-register-that-a-callee-saved",
                    test_cfa_follows_a_register_that_a_callee_saved);
    g_test_add_func("/unwinder/arm64-leaf-has-its-caller-once-and-unsigned",
                    test_arm64_leaf_has_its_caller_once_and_unsigned);
    g_test_add_func("/unwinder/arm64-sleeper-finds-the-one-caller-of-its-leaf",
                    test_arm64_sleeper_finds_the_one_caller_of_its_leaf);
    g_test_add_func("/unwinder/arm64-recovers-from-a-frame-without-cfi",
                    test_arm64_recovers_from_a_frame_without_cfi);
    g_test_add_func("/unwinder/arm64-link-register-holds-again-after-a-signal",
                    test_arm64_link_register_holds_again_after_a_signal);
    g_test_add_func("/unwinder/arm64-rule-follows-a-frame-that-its-cfi-lags",
                    test_arm64_rule_follows_a_frame_that_its_cfi_lags);
    g_test_add_func("/unwinder/plt-expression-depends-on-the-place-in-the-stub",
                    test_plt_expression_depends_on_the_place_in_the_stub);
    g_test_add_func("/unwinder/expression-that-cannot-be-reduced-is-refused",
                    test_expression_that_cannot_be_reduced_is_refused);
    g_test_add_func("/unwinder/rule-table-holds-only-whole-blocks-and-forgets-by-process",
                    test_rule_table_holds_only_whole_blocks_and_forgets_by_process);
    return g_test_run();
}
