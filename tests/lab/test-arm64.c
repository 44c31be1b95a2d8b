/* The static collector on emulated ARM64, with signed return addresses and no frame pointers. The
 * guest records once; its reports are read here, on another architecture. */
#include "tests/integration/cases/cases.h"

#define STATIC_FOLDER BC_TEST_SOURCE "/build-static"

static const struct {
    const char *scene;
    const char *callers;
} shapes[] = {
    {"large-frames 300", "large_frames;(descend_large;){300}"},
    {"in-handler", "in_handler;interrupted;[^;]+;on_signal;"},
    {"in-handler below", "in_handler;interrupted;[^;]+;on_signal;"},
    {"moving-frames", "moving_frames;with_alloca;aligned;aligned_with_alloca;"},
};

static void record_in_guest(void)
{
    g_autoptr(GString) script = g_string_new("bpfcollect profile -o vdso shapes in-vdso\n");
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        g_string_append_printf(script, "bpfcollect profile -o %zu shapes %s\n", i, shapes[i].scene);
    bc_file_write("script", script->str);

    bc_run("mkdir programs");
    bc_run("cp '" STATIC_FOLDER "/bpfcollect-arm64' programs/bpfcollect");
    bc_run("clang --target=aarch64-linux-gnu '--sysroot=" STATIC_FOLDER "/root-arm64' -fuse-ld=lld "
           "-static -O2 -fomit-frame-pointer -fno-optimize-sibling-calls "
           "-mbranch-protection=standard -D_GNU_SOURCE -pthread '-I" BC_TEST_SOURCE "' "
           "'" BC_TEST_SOURCE "/tests/workloads/cases/shapes.c' -o programs/shapes");
    bc_run("'" BC_TEST_SOURCE "/tests/lab/run' --guest debian-12-arm64 --timeout 400 --folder . "
           "--program programs/bpfcollect --program programs/shapes -- sh -e script");
}

static void samples_and_waits_have_their_exact_chains(void)
{
    if (!g_file_test(STATIC_FOLDER "/bpfcollect-arm64", G_FILE_TEST_EXISTS)) {
        g_test_skip("there is no static ARM64 collector: use tests/run, which builds it");
        return;
    }
    if (!bc_require_program("qemu-system-aarch64"))
        return;
    record_in_guest();

    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        bc_run("mv %zu.bpfrep r.bpfrep", i);
        g_autofree char *callers = g_strconcat(BC_TO_MAIN, shapes[i].callers, NULL);
        bc_assert_leaf_callers("shapes", callers);
    }

    bc_run("mv vdso.bpfrep r.bpfrep");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpstr(bc_string(stats, "arch"), ==, "aarch64");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert_rooted(stacks, "_start");
    bc_stacks_assert(stacks, "__kernel_clock",
                     "^shapes;" BC_TO_MAIN "in_vdso;(call_vdso;)?clock_get(time|res);"
                     "__kernel_clock_get(time|res)$",
                     100);
}

int main(int argc, char **argv)
{
    bc_sandbox_init(&argc, &argv, NULL);
    BC_ADD_CASE("/arm64", samples_and_waits_have_their_exact_chains);
    return g_test_run();
}
