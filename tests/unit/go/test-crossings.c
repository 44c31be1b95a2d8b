/* A made-up Go thread, for what real programs seldom show: the other architecture, and records that
 * are half changed or out of reach. The offsets are spelt out, from Go's runtime2.go. */
#include "target/unwind/unwinder.h"

#include <glib.h>

/* Function n spans the addresses n * 0x100 to n * 0x100 + 0xff. */
enum {
    LEAF = 0x100,
    SWITCHER = 0x200,
    CALLER = 0x300,
    ROOT = 0x400,
    FRAMELESS = 0x500,
};

enum {
    MEMORY = 0x10000,
    M = MEMORY,
    OWN_G = M + 0x100,
    SIGNAL_G = M + 0x200,
    GOROUTINE_G = M + 0x300,
    GOROUTINE_SP = M + 0x480,
    OWN_SP = M + 0x680,
    SIGNAL_SP = M + 0x880,
    FRAME_BYTES = 16,
};

typedef struct {
    const BcArch *arch;
    unsigned signal_field, goroutine_field;
} Variant;

typedef struct {
    const BcArch *arch;
    BcRule rules[6];
    uint64_t words[0x140];
    uint64_t *goroutine_field;
    const uint64_t *chain;
    size_t n_chain;
} World;

static uint64_t *word_at(World *world, uint64_t address)
{
    return &world->words[(address - MEMORY) / 8];
}

static bool read_word(void *data, uint64_t address, uint64_t *word)
{
    World *world = data;
    if (address - MEMORY >= sizeof world->words)
        return false;
    *word = *word_at(world, address);
    return true;
}

static bool find_rule(void *data, uint64_t address, bool pc_is_exact, BcRule *rule)
{
    const World *world = data;
    if (address < LEAF || address / 0x100 >= G_N_ELEMENTS(world->rules))
        return false;
    *rule = world->rules[address / 0x100];
    return true;
}

static void put_g(World *world, uint64_t g, uint64_t sp)
{
    *word_at(world, g) = sp - 0x80;
    *word_at(world, g + 8) = sp + 0x80;
    *word_at(world, g + 48) = M;
    *word_at(world, g + 56) = sp;
}

/* The frame whose sp is `sp` returns to `function`. */
static void put_return(World *world, uint64_t sp, uint64_t function)
{
    *word_at(world, sp + FRAME_BYTES - 8) = function + 0x10;
}

/* ROOT called CALLER, which called SWITCHER, which went to the thread's own stack to call LEAF. */
static void set_up(World *world, const void *data)
{
    const Variant *variant = data;
    const BcArch *arch = world->arch = variant->arch;
    for (size_t i = 1; i < G_N_ELEMENTS(world->rules); i++)
        world->rules[i] = (BcRule){BC_RULE_CALL, 1, .has_go_record = i != FRAMELESS / 0x100,
                                   .cfa = {0, arch->sp, false, FRAME_BYTES},
                                   .saved = {{arch->return_address, BC_BASE_CFA, true, -8}}};
    world->rules[SWITCHER / 0x100].turn = BC_TURN_SYSTEM_STACK;
    world->rules[ROOT / 0x100] = (BcRule){BC_RULE_ROOT};

    world->goroutine_field = word_at(world, M + variant->goroutine_field);
    *world->goroutine_field = GOROUTINE_G;
    *word_at(world, M) = OWN_G;
    *word_at(world, M + variant->signal_field) = SIGNAL_G;
    put_g(world, OWN_G, OWN_SP);
    put_g(world, SIGNAL_G, SIGNAL_SP);
    put_g(world, GOROUTINE_G, GOROUTINE_SP);
    put_return(world, OWN_SP - FRAME_BYTES, SWITCHER);
    put_return(world, GOROUTINE_SP, CALLER);
    put_return(world, GOROUTINE_SP + FRAME_BYTES, ROOT);
}

static void assert_walk(World *world, const char *expected, BcStackEnd expected_end)
{
    const BcUnwinder unwinder = {world->arch,
                                 UINT64_MAX,
                                 read_word,
                                 find_rule,
                                 world,
                                 .chain = world->chain,
                                 .n_chain = world->n_chain};
    BcRegisters registers = {.pc = LEAF, .pc_is_exact = true};
    bc_registers_set(&registers, world->arch->sp, OWN_SP - FRAME_BYTES);
    bc_registers_set(&registers, world->arch->go_g, OWN_G);
    uint64_t addresses[8];
    size_t count = 0;
    const BcStackEnd end =
        bc_unwinder_walk(&unwinder, registers, addresses, &count, G_N_ELEMENTS(addresses));
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%x", i ? " " : "", (unsigned)addresses[i]);
    g_assert_cmpstr(text->str, ==, expected);
    g_assert_cmpint(end, ==, expected_end);
}

#define CASE(name) static void name(World *world, const void *data)

CASE(the_system_stack_leads_to_the_goroutine)
{
    assert_walk(world, "100 20f 30f 40f", BC_STACK_END_ROOT);
}

CASE(another_threads_goroutine_is_not_followed)
{
    *word_at(world, GOROUTINE_G + 48) = M + 8;
    assert_walk(world, "100 20f", BC_STACK_END_UNREADABLE);
}

CASE(a_goroutine_is_not_followed_from_a_frame_that_did_not_leave_it)
{
    *word_at(world, OWN_G + 56) += 64;
    assert_walk(world, "100 20f", BC_STACK_END_UNREADABLE);
}

CASE(a_growing_stack_leads_to_the_function_that_asked)
{
    world->rules[SWITCHER / 0x100].turn = BC_TURN_MORE_STACK;
    *word_at(world, GOROUTINE_G + 56) += FRAME_BYTES;
    *word_at(world, GOROUTINE_G + 64) = CALLER + 0x20;
    assert_walk(world, "100 20f 31f 40f", BC_STACK_END_ROOT);
}

CASE(the_scheduler_is_not_charged_to_the_next_goroutine)
{
    world->rules[SWITCHER / 0x100].turn = BC_TURN_MORE_STACK;
    world->rules[LEAF / 0x100].turn = BC_TURN_SCHEDULER;
    assert_walk(world, "100 20f", BC_STACK_END_ROOT);
}

CASE(a_call_of_c_is_found_by_its_depth)
{
    const bool is_arm64 = world->arch == &bc_arch_arm64;
    world->rules[SWITCHER / 0x100].turn = BC_TURN_C_CALL;
    *word_at(world, GOROUTINE_G + 56) = 0;
    *word_at(world, OWN_SP + (is_arm64 ? 0 : 8)) = GOROUTINE_G;
    *word_at(world, OWN_SP + (is_arm64 ? 8 : 0)) = 0x80;
    assert_walk(world, "100 20f 30f 40f", BC_STACK_END_ROOT);
}

CASE(frame_pointers_are_believed_only_while_each_frame_has_a_record)
{
    uint64_t chain[] = {LEAF, SWITCHER + 0x10, CALLER + 0x10, ROOT + 0x10};
    *world->goroutine_field = 0;
    world->chain = chain;
    world->n_chain = G_N_ELEMENTS(chain);
    assert_walk(world, "100 20f 30f 40f", BC_STACK_END_ROOT);
    chain[2] = FRAMELESS + 0x10;
    assert_walk(world, "100 20f 50f", BC_STACK_END_UNREADABLE);
    chain[2] = 0xdead;
    assert_walk(world, "100 20f", BC_STACK_END_UNREADABLE);
}

static void add(const char *name, void (*test)(World *, const void *))
{
    static const Variant variants[] = {{&bc_arch_x86_64, 80, 192},
                                       {&bc_arch_x86_64, 72, 184},
                                       {&bc_arch_arm64, 80, 192},
                                       {&bc_arch_arm64, 72, 184}};
    static const char *const names[] = {"x86-64/1.19", "x86-64/1.26", "arm64/1.19", "arm64/1.26"};
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_autofree char *path = g_strdup_printf("/go/%s/%s", name, names[i]);
        g_test_add(g_strdelimit(path, "_", '-'), World, &variants[i], set_up, test, NULL);
    }
}

#define ADD(name) add(#name, name)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(the_system_stack_leads_to_the_goroutine);
    ADD(another_threads_goroutine_is_not_followed);
    ADD(a_goroutine_is_not_followed_from_a_frame_that_did_not_leave_it);
    ADD(a_growing_stack_leads_to_the_function_that_asked);
    ADD(the_scheduler_is_not_charged_to_the_next_goroutine);
    ADD(a_call_of_c_is_found_by_its_depth);
    ADD(frame_pointers_are_believed_only_while_each_frame_has_a_record);
    return g_test_run();
}
