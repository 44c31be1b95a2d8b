#include "tests/integration/jit/jit-fixture.h"

void bc_jit_tests_init(int *argc, char ***argv)
{
    bc_cases_init(argc, argv);
    g_autofree char *path = g_strconcat(BC_JIT_WORKLOADS, ":", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, true);
}

void bc_jit_add_for_backends(const char *path, GTestDataFunc test)
{
    if (g_test_slow()) {
        bc_cases_add_variant(path, "perf", "perf", test);
        bc_cases_add_variant(path, "user", "user", test);
    } else {
        bc_cases_add_variant(path, "bpf", "bpf", test);
    }
}

void bc_assert_shares(const BcStacks *stacks, const char *sixty, const char *thirty,
                      const char *ten)
{
    const double weights[] = {(double)bc_stacks_weigh(stacks, sixty),
                              (double)bc_stacks_weigh(stacks, thirty),
                              (double)bc_stacks_weigh(stacks, ten)};
    const double sum = weights[0] + weights[1] + weights[2];
    g_assert_cmpfloat(sum, >, 50);
    g_assert_cmpfloat_with_epsilon(100 * weights[0] / sum, 60, 3);
    g_assert_cmpfloat_with_epsilon(100 * weights[1] / sum, 30, 3);
    g_assert_cmpfloat_with_epsilon(100 * weights[2] / sum, 10, 3);
}

void bc_assert_mostly(const BcStacks *stacks, const char *chosen, const char *expected)
{
    g_assert_cmpint(bc_stacks_weigh(stacks, expected) * 100, >=,
                    bc_stacks_weigh(stacks, chosen) * 99);
}

void bc_assert_jit_note(const char *pattern)
{
    g_autoptr(JsonObject) stats = bc_stats_read("r");
    g_autofree char *json = json_to_string(json_object_get_member(stats, "notices"), false);
    g_autoptr(GString) notes = g_string_new(json);
    bc_assert_matches(notes, pattern ?: "^(?!.*(JIT code|interpreted|jit-\\d+\\.dump))");
}
