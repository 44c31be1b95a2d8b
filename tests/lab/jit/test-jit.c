/* Node.js and a small JIT in one guest: in Docker's containers where it has engines, and else
 * installed.
 *
 *     test-jit GUEST [GLib's options]
 */
#include "tests/lab/shares.h"
#include "tests/lab/visit/visit.h"

#define TO_JIT "^jit;" BC_TO_MAIN "perform;run_for;"

#define JS(function) ";" function "(;|$)"

static char *pack(const char *folder)
{
    bc_run("install -D -t '%s/app' '" BC_TEST_SOURCE "/tests/workloads/jit/shares.js'", folder);
    bc_run("'" BC_TEST_SOURCE "/tests/lab/visit/build-programs' %s programs workloads/jit/jit",
           bc_guest_architecture());
    return g_strdup("--root node --program programs/jit");
}

static BcStacks *read_stacks(const char *report, const char *backend)
{
    g_autoptr(JsonObject) stats = bc_visit_report(report);
    g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
    BcStacks *stacks = bc_stacks_read("");
    bc_stacks_refute(stacks, "decoy");
    return stacks;
}

static void generated_code_has_its_names_and_shares(const void *backend)
{
    g_autoptr(BcStacks) stacks = read_stacks("shares", backend);
    bc_stacks_assert(stacks, "^jit;.*(;jit_|\\[jit\\])", TO_JIT "jit_outer(;jit_[a-z]+)?$", 200);
    /* The engine's own start-up is in the same process, before its exec. */
    bc_assert_shares(stacks, "^jit;_start;",
                     (const char *[]){";jit_sixty", ";jit_thirty", ";jit_ten"});
}

/* Nearly all samples in the script's functions reach the entry point, with no unnamed code. */
static void assert_whole_node_stacks(const BcStacks *stacks)
{
    const int64_t all = bc_stacks_weigh(stacks, JS("(sixty|thirty|ten)"));
    const int64_t whole = bc_stacks_weigh(
        stacks, "^node;_start;(?!.*\\[jit\\]).*;node::Start\\(.*;Builtin:JSEntry;.*" JS(
                    "(sixty|thirty|ten)"));
    g_test_message("measured: %ld of %ld stacks are whole", whole, all);
    g_assert_cmpint(all, >=, 200);
    g_assert_cmpint(100 * whole, >=, 99 * all);
}

static void node_has_whole_stacks_and_its_shares(const void *backend)
{
    g_autoptr(BcStacks) stacks = read_stacks("shares", backend);
    assert_whole_node_stacks(stacks);
    bc_assert_shares(stacks, JS("(sixty|thirty|ten)"),
                     (const char *[]){JS("sixty"), JS("thirty"), JS("ten")});
}

static void node_has_the_names_under_its_inner_pid(const void *backend)
{
    g_autoptr(BcStacks) stacks = read_stacks("attached", backend);
    assert_whole_node_stacks(stacks);
    g_assert_cmpint(bc_stacks_weigh(stacks, JS("sixty")), >=,
                    bc_stacks_weigh(stacks, "^node;") * 9 / 10);
}

static void hostile_maps_neither_mislead_nor_hang(const void *backend)
{
    g_autoptr(BcStacks) named = read_stacks("copy", backend);
    bc_stacks_assert(named, ";secret", TO_JIT "jit_outer;secret$", 100);

    static const char *const reports[] = {"link", "fifo", "huge"};
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        g_autoptr(BcStacks) stacks = read_stacks(reports[i], backend);
        bc_stacks_assert(stacks, "\\[jit\\]", TO_JIT "\\[jit\\]\\+0x", 100);
        g_autoptr(BcProcess) summary = bc_process_run(0, "bpfcollect stats r.bpfrep");
        bc_assert_matches(summary->err, "perf.map|perf-1\\.map");
    }
}

static void add_cases(const char *backend)
{
    if (!bc_guest->has_engines) {
        BC_ADD_SCENE(BC_ALWAYS, generated_code_has_its_names_and_shares, backend,
                     "installed_jit %s", backend);
        BC_ADD_SCENE(BC_ALWAYS, node_has_whole_stacks_and_its_shares, backend, "installed_node %s",
                     backend);
        return;
    }
    BC_ADD_SCENE(BC_ALWAYS, node_has_the_names_under_its_inner_pid, backend, "attach_to_node %s",
                 backend);
    /* `user` cannot follow an engine's client into a container. */
    if (g_str_equal(backend, "user"))
        return;
    BC_ADD_SCENE(BC_ALWAYS, generated_code_has_its_names_and_shares, backend, "run_jit %s",
                 backend);
    if (g_str_equal(backend, "bpf"))
        BC_ADD_SCENE(BC_ALWAYS, hostile_maps_neither_mislead_nor_hang, backend, "hostile_maps %s",
                     backend);
}

int main(int argc, char **argv)
{
    bc_visit_init(&argc, &argv, true);
    bc_visit_extend("jit/scenes.sh", pack);
    add_cases("bpf");
    add_cases("perf");
    add_cases("user");
    return g_test_run();
}
