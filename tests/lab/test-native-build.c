/* The collector builds on ARM64 with Debian's own tools, and what they build records. */
#include "tests/integration/cases/cases.h"
#include "tests/lab/long-run.h"

/* Without optimisation, since the compiler is emulated. */
static const char script[] = "mkdir /source && tar -xf source.tar -C /source && rm source.tar\n"
                             "meson setup /build /source -Dwerror=true -Dviewer=false "
                             "-Dtests=false -Dbuildtype=plain >&2\n"
                             "ninja -C /build >&2\n"
                             "gcc -D_GNU_SOURCE -I/source -O2 -fomit-frame-pointer -fno-inline "
                             "-fno-ipa-icf -fno-optimize-sibling-calls "
                             "/source/tests/workloads/shares.c -o /usr/bin/shares\n"
                             "/build/target/bpfcollect profile -o r shares\n";

static void a_build_on_arm64_records(void)
{
    bc_run("tar -cf source.tar -C '" BC_TEST_SOURCE "' meson.build meson_options.txt common "
           "kernel-bpf target tests/workloads");
    bc_file_write("script", script);
    g_autoptr(BcProcess) guest = bc_process_start(
        "'" BC_TEST_SOURCE "/tests/lab/run' --guest builder-arm64 --timeout 7000 --folder . "
        "-- sh -e script");
    bc_long_run_finish(guest);

    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpstr(bc_string(stats, "arch"), ==, "aarch64");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, "bpf");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    bc_stacks_assert(stacks, ";spend_", "^shares;" BC_TO_MAIN "spend_[a-z]+(;|$)", 300);
}

int main(int argc, char **argv)
{
    bc_sandbox_init(&argc, &argv, NULL);
    BC_ADD_CASE("/native", a_build_on_arm64_records);
    return g_test_run();
}
