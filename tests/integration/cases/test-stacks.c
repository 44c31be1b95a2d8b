/* Whole stacks without frame pointers, in programs whose chains of calls are known. */
#include "tests/integration/cases/cases.h"

#define DEPTH_LIMIT 1024
#define ANY_ROOT "_start|_dl_start_user|[^;]*clone3?"

typedef struct {
    const char *name;
    const char *scene;
    const char *callers; /* between main and leaf */
} Shape;

static const Shape shapes[] = {
    {"300-frames-of-1-kib", "large-frames 300", "large_frames;(descend_large;){300}"},
    {"600-small-frames", "small-frames 8 600", "small_frames;(descend;){600}"},
    {"signal-handler", "in-handler", "in_handler;interrupted;[^;]+;on_signal;"},
    {"signal-stack-below", "in-handler below", "in_handler;interrupted;[^;]+;on_signal;"},
    {"signal-stack-above", "in-handler above", "in_handler;interrupted;[^;]+;on_signal;"},
    {"alloca-and-over-aligned", "moving-frames",
     "moving_frames;with_alloca;aligned;aligned_with_alloca;"},
    {"untouched-100-kib", "untouched 100k", "untouched;untouched_100k;"},
    {"untouched-2-mib", "untouched 2m", "untouched;untouched_2m;"},
};

static void the_chain_is_exact(const void *data)
{
    const Shape *shape = data;
    bc_run("bpfcollect profile -o r shapes %s", shape->scene);
    g_autofree char *callers = g_strconcat(BC_TO_MAIN, shape->callers, NULL);
    bc_assert_leaf_callers("shapes", callers);
}

static unsigned count_frames(const char *path)
{
    unsigned count = 0;
    for (; *path; path++)
        count += *path == ';';
    return count;
}

/* The C library adds two or three frames, so one of these depths just fits. */
static void past_the_depth_limit_the_root_is_truncated(void)
{
    bc_run("bpfcollect profile -o r shapes small-frames 2 1017 1018 1019 1020 1021 3000");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert(stacks, ";leaf$", "^shapes;(\\[truncated\\];|" BC_TO_MAIN ")", 150);
    bc_stacks_assert(stacks, ";(descend;){1023}leaf$", "^shapes;\\[truncated\\];descend;", 25);

    unsigned deepest_whole = 0;
    for (unsigned i = 0; i < stacks->len; i++) {
        const char *path = g_array_index(stacks, BcStack, i).path;
        if (!g_str_has_suffix(path, ";leaf"))
            continue;
        if (strstr(path, "[truncated]"))
            g_assert_cmpuint(count_frames(path), ==, 1 + DEPTH_LIMIT);
        else
            deepest_whole = MAX(deepest_whole, count_frames(path));
    }
    g_assert_cmpuint(deepest_whole, ==, DEPTH_LIMIT);
}

static void a_sample_on_the_way_to_or_from_a_handler_has_its_callers(void)
{
    bc_run("bpfcollect profile -o r -F 3000 shapes many-signals");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert_rooted(stacks, ANY_ROOT);
    bc_stacks_assert(stacks, ";main;many_signals;",
                     "^shapes;" BC_TO_MAIN
                     "many_signals;[^;]*(raise|clock_gettime|sigaction|_dl_runtime|" BC_PLT_HEAD
                     ")",
                     600);
    g_assert_cmpint(bc_samples_matching("r", "shapes;_start;*;many_signals;*sigreturn*_[k]*"), >,
                    10);
}

static void a_sample_in_the_vdso_has_its_callers(void)
{
    bc_run("bpfcollect profile -o r shapes in-vdso");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert_rooted(stacks, ANY_ROOT);
    const int64_t in_vdso = bc_self_samples("", "module", "[vdso]");
    g_assert_cmpint(in_vdso, >=, 20);
    bc_stacks_assert(stacks, "clock_get(time|res);",
                     "^shapes;" BC_TO_MAIN "in_vdso;(call_vdso;)?[^;]*clock_get(time|res);",
                     in_vdso);
}

static void a_sample_in_a_plt_stub_has_its_name_and_callers(void)
{
    bc_run("bpfcollect profile -o r -F 3000 shapes in-stub");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert_rooted(stacks, ANY_ROOT);
    bc_stacks_assert(stacks, "labs@plt", "^shapes;" BC_TO_MAIN "in_stub;call_library;labs@plt$", 5);
}

/* With LD_BIND_NOT the loader resolves the symbol again at every call. On some CPUs, saving
 * registers leaves _dl_fixup only a quarter of the time. */
static void a_sample_in_lazy_binding_has_its_callers(void)
{
    bc_run("bpfcollect profile -o r -F 5000 env LD_BIND_NOT=1 shapes in-stub");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert_rooted(stacks, ANY_ROOT "|env\\+0x[0-9a-f]+");
    bc_stacks_assert(
        stacks, "call_library;.*_dl_fixup",
        "^shapes;" BC_TO_MAIN "in_stub;call_library;_dl_runtime_resolve[^;]*;_dl_fixup", 300);
    bc_stacks_assert(stacks, "labs|call_library", "^shapes;" BC_TO_MAIN "in_stub;call_library(;|$)",
                     1000);
}

static void many_new_processes_with_sparse_stacks_lose_nothing(void)
{
    bc_run("bpfcollect profile -o r shapes sparse-children");
    json_object_unref(bc_stats_read_whole("r"));
    g_autoptr(BcStacks) waits = bc_stacks_read("--weight wait");
    bc_stacks_assert(waits, ";sparse;", "^shapes;" BC_TO_MAIN "sparse_children;sparse;", 3000000);
    bc_stacks_refute(waits, "truncated");
}

static void a_coroutine_has_its_own_root(void)
{
    bc_run("bpfcollect profile -o r shapes in-coroutine");
    bc_assert_leaf_callers("shapes", "(libc[^;]*|__start_context);coroutine;");
}

static void each_build_has_the_same_chain(const void *build)
{
    g_autofree char *program = g_strconcat("chain-", build, NULL);
    if (!bc_require_program(program))
        return;
    bc_run("bpfcollect profile -o r %s", program);
    bc_assert_leaf_callers("first", BC_TO_MAIN "outer;middle;inner;");
    bc_assert_leaf_callers("second", BC_TO_THREAD "run_second;outer;middle;inner;");
}

/* Or the other tests would show nothing about unwinding from CFI. */
static void the_workloads_have_no_frame_pointers(void)
{
    bc_run("bpfcollect profile -o r -b fp chain-pie");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert(stacks, ";leaf$", "^(?!.*outer;middle;inner;)", 100);
}

int main(int argc, char **argv)
{
    static const char *const builds[] = {
        "pie", "no-pie", "static",        "static-pie",  "gold", "lld",       "clang",
        "now", "no-plt", "cf-protection", "debug-frame", "fp",   "fp-no-cfi",
    };
    bc_cases_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        BC_ADD_VARIANT("/stacks", the_chain_is_exact, shapes[i].name, &shapes[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        BC_ADD_VARIANT("/stacks", each_build_has_the_same_chain, builds[i], builds[i]);
    BC_ADD_CASE("/stacks", past_the_depth_limit_the_root_is_truncated);
    BC_ADD_CASE("/stacks", a_sample_on_the_way_to_or_from_a_handler_has_its_callers);
    BC_ADD_CASE("/stacks", a_sample_in_the_vdso_has_its_callers);
    BC_ADD_CASE("/stacks", a_sample_in_a_plt_stub_has_its_name_and_callers);
    BC_ADD_CASE("/stacks", a_sample_in_lazy_binding_has_its_callers);
    BC_ADD_CASE("/stacks", many_new_processes_with_sparse_stacks_lose_nothing);
    BC_ADD_CASE("/stacks", a_coroutine_has_its_own_root);
    BC_ADD_CASE("/stacks", the_workloads_have_no_frame_pointers);
    return g_test_run();
}
