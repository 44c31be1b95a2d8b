/* Stacks on each back end, of programs without frame pointers whose return addresses, on ARM64,
 * are signed. */
#include "tests/lab/shares.h"
#include "tests/lab/visit/visit.h"

static void assert_sixty_thirty_ten(void)
{
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert_rooted(stacks, "_start");
    bc_stacks_assert(stacks, ";spend_", "^shares;" BC_TO_MAIN "spend_[a-z]+(;|$)", 300);
    bc_assert_shares(stacks, "", (const char *[]){";spend_sixty", ";spend_thirty", ";spend_ten"});
}

static void shares_are_right_and_stacks_whole(const void *backend)
{
    g_autoptr(JsonObject) stats = bc_visit_report("shares");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
    assert_sixty_thirty_ten();
}

static void cycles_come_from_the_pmu_or_else_the_clock(const void *backend)
{
    g_autoptr(JsonObject) stats = bc_visit_report("shares");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
    assert_sixty_thirty_ten();

    /* QEMU emulates a PMU on ARM64 only. Its interrupts show that it took the samples. */
    g_autoptr(BcProcess) interrupts = bc_visit_command_ended("pmu_interrupts", 0);
    g_autoptr(BcProcess) run = bc_visit_command("shares");
    g_assert_cmpint(bc_text_matches(run->err, "clock"), ==, !bc_guest->is_arm64);
    if (bc_guest->is_arm64)
        g_assert_cmpint(bc_output_number(interrupts, 0), >=, bc_int(stats, "samples"));
}

static void a_leafs_caller_appears_exactly_once(const void *backend)
{
    g_autoptr(JsonObject) stats = bc_visit_report("tour");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert(stacks, ";frameless", "^tour;" BC_TO_MAIN "in_leaf;caller;frameless$", 10);
    bc_stacks_assert(stacks, ";caller$", "^tour;" BC_TO_MAIN "in_leaf;caller$", 5);
    bc_stacks_assert_rooted(stacks, "_start|thread_start|[^;]*clone3?");
}

static void samples_and_waits_have_their_exact_chains(const void *unused)
{
    static const char *const shapes[][2] = {
        {"large", "large_frames;(descend_large;){300}"},
        {"handler", "in_handler;interrupted;[^;]+;on_signal;"},
        {"signal_stack", "in_handler;interrupted;[^;]+;on_signal;"},
        {"moving", "moving_frames;with_alloca;aligned;aligned_with_alloca;"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        json_object_unref(bc_visit_report(shapes[i][0]));
        g_autofree char *callers = g_strconcat(BC_TO_MAIN, shapes[i][1], NULL);
        bc_assert_leaf_callers("shapes", callers);
    }

    json_object_unref(bc_visit_report("vdso"));
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert_rooted(stacks, "_start");
    bc_stacks_assert(stacks, "__kernel_clock",
                     "^shapes;" BC_TO_MAIN "in_vdso;(call_vdso;)?clock_get(time|res);"
                     "__kernel_clock_get(time|res)$",
                     100);
}

void bc_add_stack_cases(void)
{
    static const char *const backends[] = {"bpf", "perf", "user"};
    for (size_t i = bc_guest->has_bpf ? 0 : 1; i < G_N_ELEMENTS(backends); i++) {
        const char *name = backends[i];
        BC_ADD_SCENE(BC_ALWAYS, shares_are_right_and_stacks_whole, name, "shares_on %s", name);
        BC_ADD_SCENE(BC_ALWAYS, a_leafs_caller_appears_exactly_once, name, "tour_on %s", name);
        if (!g_str_equal(name, "user"))
            BC_ADD_SCENE(i == 0 ? BC_ALWAYS : BC_FULL_ONLY,
                         cycles_come_from_the_pmu_or_else_the_clock, name, "cycles_on %s", name);
    }
    if (bc_guest->is_arm64 && bc_guest->has_bpf)
        BC_ADD_SCENE(BC_ALWAYS, samples_and_waits_have_their_exact_chains, NULL, "hard_shapes");
}
