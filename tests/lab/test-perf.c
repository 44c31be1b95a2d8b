/* Perf events where they need a machine of its own: whole CPUs, hotplug, other sysctls and a
 * PMU. The guest is ARM64 with signed return addresses. It records everything first, and each test
 * reads some of its reports. */
#include "tests/integration/cases/wait-list.h"

#define STATIC_FOLDER BC_TEST_SOURCE "/build-static"

#define RECORD \
    "record() { name=$1; shift; bpfcollect profile --backend perf -F 199 -o $name \"$@\"; }\n"

/* One CPU's clock counts instructions, so a busy host cannot make it lose events. */
static const char for_one_cpu[] =
    RECORD "record shapes shapes large-frames 20\n"
           "record cycles --event cycles actor spin=500\n"
           "record stalls waits stalls\n"

           "actor name=bystander mark=pid spin-until=enough & actor sleep-until=pid\n"
           "record system -F 99 -s system-wide --cpuctxsw system-wide actor spin=600 sleep=100\n"
           "record sampled -F 99 -s system-wide --cpuctxsw process-tree actor spin=600\n"
           "record traced -F 99 -s process-tree --cpuctxsw system-wide actor spin=600\n"
           "touch enough; wait\n"

           "echo 150 >/proc/sys/kernel/perf_event_max_sample_rate\n"
           "record fast touch ran 2>fast.txt || echo $? >status\n"
           "grep -c tracefs /proc/mounts >mounts || true\n";

static const char for_two_cpus[] = RECORD
    "online=/sys/devices/system/cpu/cpu1/online\n"
    "for backend in perf bpf; do echo 0 >$online\n"
    "record hotplug-$backend --backend $backend sh -c \"\n"
    "  echo 1 >$online; sleep 0.6; taskset 2 actor name=early spin=300\n"
    "  echo 0 >$online; echo 1 >$online; sleep 0.6; taskset 2 actor name=late spin=300\"; done\n";

static char *folder;

static void compile(const char *source, const char *name)
{
    bc_run("clang --target=aarch64-linux-gnu '--sysroot=" STATIC_FOLDER "/root-arm64' -fuse-ld=lld "
           "-static -O1 -fno-inline -fomit-frame-pointer -mbranch-protection=standard "
           "-D_GNU_SOURCE -pthread '-I" BC_TEST_SOURCE "' "
           "'" BC_TEST_SOURCE "/tests/workloads/%s%s.c' -o '%s/%s'",
           source, name, folder, name);
}

static void boot(int cpus, const char *script)
{
    g_autofree char *script_file = g_build_filename(folder, "script", NULL);
    bc_file_write(script_file, script);
    bc_run("env -C '%s' '" BC_TEST_SOURCE "/tests/lab/run' --guest debian-12-arm64 --cpus %d "
           "--folder . --program ./bpfcollect --program ./actor --program ./shapes "
           "--program ./waits -- sh -e script",
           folder, cpus);
}

static void record_in_guest(void)
{
    folder = g_dir_make_tmp("bpfcollect-test.XXXXXX", NULL);
    compile("", "actor");
    compile("cases/", "shapes");
    compile("cases/", "waits");
    bc_run("cp '" STATIC_FOLDER "/bpfcollect-arm64' '%s/bpfcollect'", folder);
    boot(1, for_one_cpu);
    boot(2, for_two_cpus);
}

/* Brings one of the guest's files to the sandbox. Returns false if it skips the test. */
static bool fetch(const char *file, const char *as)
{
    if (!g_file_test(STATIC_FOLDER "/bpfcollect-arm64", G_FILE_TEST_EXISTS)) {
        g_test_skip("there is no static ARM64 collector: use tests/run, which builds it");
        return false;
    }
    if (!bc_require_program("qemu-system-aarch64"))
        return false;
    if (!folder)
        record_in_guest();
    bc_run("cp '%s/%s' %s", folder, file, as);
    return true;
}

static void signed_return_addresses_give_the_exact_chain(void)
{
    if (fetch("shapes.bpfrep", "r.bpfrep")) {
        g_autoptr(BcStacks) stacks = bc_stacks_read("");
        bc_stacks_assert(stacks, ";leaf",
                         "^shapes;" BC_TO_MAIN "large_frames;(descend_large;){20}leaf(;|$)", 20);
    }
}

static void cycles_use_the_pmu(void)
{
    if (fetch("cycles.bpfrep", "r.bpfrep")) {
        g_autoptr(BcProcess) text = bc_process_run(0, "bpfcollect stats r.bpfrep");
        g_assert_false(bc_text_matches(text->err, "cycles|clock|hardware"));
        g_assert_cmpint(bc_samples_matching("r", "actor;_start;*;spin_for*"), >, 20);
    }
}

static void a_stall_has_its_waker(void)
{
    if (!fetch("stalls.bpfrep", "r.bpfrep"))
        return;
    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    g_autoptr(GPtrArray) stalls = bc_wait_list_find(list, "worker", "update_table" BC_BLOCKED);
    unsigned whole = 0;
    for (unsigned i = 0; i < stalls->len; i++)
        whole += bc_matches(((BcListedWait *)stalls->pdata[i])->waker_stack,
                            "^_start;.*;flush_table;.*;wake_up_q_\\[k\\];try_to_wake_up_\\[k\\]$");
    g_assert_cmpuint(whole, >=, 6);
}

static void each_scope_takes_what_it_names(const void *data)
{
    const char *scope = data;
    g_autofree char *file = g_strconcat(scope, ".bpfrep", NULL);
    if (!fetch(file, "r.bpfrep"))
        return;
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    JsonObject *bystander = bc_stats_thread(stats, "bystander");
    g_assert_cmpint(bc_samples_matching("r", "bystander;_start;*;spin_until*") > 0, ==,
                    !g_str_equal(scope, "traced"));
    g_assert_cmpint(bc_int(bystander, "running_ns") > 0, ==, !g_str_equal(scope, "sampled"));
    g_assert_cmpint(bc_samples_matching("r", "actor;_start;*;spin_for*"), >, 30);
    g_autoptr(BcStacks) waits_us = bc_stacks_read("--weight wait");
    g_assert_cmpint(bc_stacks_weigh(waits_us, "^kthreadd;\\[no stack\\]"), ==, 0);
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "actor"), "running_ns"), >=, 590 * BC_MS);
}

static void a_cpu_that_comes_online_is_recorded(const void *backend)
{
    g_autofree char *file = g_strconcat("hotplug-", backend, ".bpfrep", NULL);
    if (!fetch(file, "r.bpfrep"))
        return;
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "early"), "running_ns"), >=, 290 * BC_MS);
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "late"), "running_ns"), >=, 290 * BC_MS);
    g_assert_cmpint(bc_samples_matching("r", "early;_start;*;spin_for*"), >, 30);
    g_assert_cmpint(bc_samples_matching("r", "late;_start;*;spin_for*"), >, 30);
    g_autoptr(BcProcess) text = bc_process_run(0, "bpfcollect stats r.bpfrep");
    bc_assert_matches(text->err, "came online");
}

static void a_rate_above_the_limit_is_bad_usage(void)
{
    if (fetch("status", ".") && fetch("fast.txt", ".")) {
        g_assert_cmpint(bc_file_await_number("status"), ==, 125);
        bc_run("grep 'allows 150 at most' fast.txt");
        bc_run("test ! -e '%s/ran'", folder);
    }
}

static void tracefs_is_left_unmounted(void)
{
    if (fetch("mounts", "."))
        g_assert_cmpint(bc_file_await_number("mounts"), ==, 0);
}

int main(int argc, char **argv)
{
    static const char *const scopes[] = {"system", "sampled", "traced"};
    bc_sandbox_init(&argc, &argv, NULL);
    BC_ADD_CASE("/perf", signed_return_addresses_give_the_exact_chain);
    BC_ADD_CASE("/perf", cycles_use_the_pmu);
    BC_ADD_CASE("/perf", a_stall_has_its_waker);
    BC_ADD_VARIANT("/perf", a_cpu_that_comes_online_is_recorded, "perf", "perf");
    BC_ADD_VARIANT("/perf", a_cpu_that_comes_online_is_recorded, "bpf", "bpf");
    BC_ADD_CASE("/perf", a_rate_above_the_limit_is_bad_usage);
    BC_ADD_CASE("/perf", tracefs_is_left_unmounted);
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        BC_ADD_VARIANT("/perf", each_scope_takes_what_it_names, scopes[i], scopes[i]);
    const int status = g_test_run();
    if (folder)
        g_spawn_sync(NULL, (char *[]){"rm", "-r", folder, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                     NULL, NULL, NULL, NULL, NULL);
    return status;
}
