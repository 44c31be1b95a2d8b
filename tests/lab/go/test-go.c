/* Go programs without C, built here for one guest.
 *
 *     test-go GUEST [GLib's options]
 */
#include "tests/lab/shares.h"
#include "tests/lab/visit/visit.h"

static const char *const ways[] = {"plain", "stripped"};

static char *pack(const char *folder)
{
    GString *options = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        bc_run("env GOARCH=%s '" BC_TEST_SOURCE "/tests/workloads/go/build' go %s programs/go-%s",
               bc_guest_architecture(), ways[i], ways[i]);
        g_string_append_printf(options, " --program programs/go-%s", ways[i]);
    }
    return g_string_free(options, false);
}

/* The callers of leaf() are those that Go's runtime printed for that scene. */
static void assert_true_chain(const BcStacks *stacks, const char *scene, int64_t least)
{
    g_autoptr(BcProcess) run = bc_visit_command("scenes");
    g_autofree char *line = g_strdup_printf("^%s (.*)$", scene);
    g_autoptr(GRegex) regex = g_regex_new(line, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_assert_true(g_regex_match(regex, run->out->str, 0, &match));
    g_autofree char *chain = g_match_info_fetch(match, 1);
    g_autofree char *escaped = g_regex_escape_string(chain, -1);

    g_autofree char *chosen = g_strdup_printf(";main\\.%s;.*main\\.leaf", scene);
    g_autofree char *expected = g_strdup_printf("^[^;]+;%s(;|$)", escaped);
    bc_stacks_assert(stacks, chosen, expected, least);
}

static void stacks_are_those_of_the_runtime_and_shares_are_right(const void *backend)
{
    g_autoptr(JsonObject) stats = bc_visit_report("scenes");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
    g_autoptr(BcStacks) samples = bc_stacks_read("");
    g_autoptr(BcStacks) waits_us = bc_stacks_read("--weight wait");
    bc_assert_shares(samples, ";main\\.shares;",
                     (const char *[]){";main\\.sixty;", ";main\\.thirty;", ";main\\.ten;"});
    bc_stacks_assert(samples, ";main\\.spin$",
                     "^[^;]+;runtime\\.goexit;.*;main\\.burn;main\\.spin$", 200);
    assert_true_chain(samples, "chain", 25);
    assert_true_chain(samples, "fault", 25);
    assert_true_chain(waits_us, "chain", 50000);
}

int main(int argc, char **argv)
{
    static const char *const backends[] = {"bpf", "perf", "user"};
    bc_visit_init(&argc, &argv, true);
    bc_visit_extend("go/scenes.sh", pack);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(backends); j++)
            BC_ADD_SCENE(BC_ALWAYS, stacks_are_those_of_the_runtime_and_shares_are_right,
                         backends[j], "go_on %s %s", ways[i], backends[j]);
    return g_test_run();
}
