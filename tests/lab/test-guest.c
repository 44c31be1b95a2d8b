/* On Debian's own kernel, in a guest: what must not be done to the machine that runs the tests. */
#include "tests/integration/fixture/process.h"
#include "tests/integration/fixture/results.h"
#include "tests/integration/fixture/sandbox.h"

#include <sys/utsname.h>

/* Starts a process that is no relation of the collector's. */
#define BYSTANDER "actor name=bystander mark=pid spin-until=never & actor sleep-until=pid\n"

/* Runs a script in a guest that shares the test's folder. */
static BcProcess *run_in_guest(int status, const char *options, const char *script)
{
    bc_file_write("script", script);
    return bc_process_run(status,
                          "'" BC_TEST_LAB_RUN "' --program bpfcollect --program actor "
                          "--program shares --folder . %s -- sh -e script",
                          options);
}

static void a_guest_returns_output_files_and_status(void)
{
    g_autoptr(BcProcess) run =
        run_in_guest(3, "", "uname -r; ls /sys/class/net; echo oops >&2; echo 42 >answer; exit 3");
    bc_assert_matches(run->out, "\\A6\\.1\\..*\nlo\n\\z");
    bc_assert_matches(run->err, "^oops$");
    g_assert_cmpint(bc_file_await_number("answer"), ==, 42);
}

static void a_guest_that_hangs_is_stopped(void)
{
    g_autoptr(BcProcess) run = run_in_guest(125, "--timeout 1", "sleep 1000");
    bc_assert_matches(run->err, "timed out");
}

static void a_launch_has_the_right_shares_and_kernel_names(void)
{
    bc_process_free(run_in_guest(
        0, "",
        BYSTANDER "bpfcollect profile -o r shares\n"
                  "bpfcollect profile -o dd dd if=/dev/zero of=/dev/null bs=1M "
                  "count=500\n"
                  "bpfcollect profile -o module dd if=/dev/zero of=/share/big bs=4k count=500\n"));
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, "bpf");
    g_assert_null(bc_stats_find_thread(stats, "bystander"));
    double percent = 100.0 / bc_int(stats, "samples");
    g_assert_cmpfloat_with_epsilon(percent * bc_samples_matching("r", "*;spend_sixty*"), 60, 3);
    g_assert_cmpfloat_with_epsilon(percent * bc_samples_matching("r", "*;spend_thirty*"), 30, 3);
    g_assert_cmpfloat_with_epsilon(percent * bc_samples_matching("r", "*;spend_ten*"), 10, 3);
    g_assert_cmpint(bc_samples_matching("dd", "dd;*;vfs_read_[k];read_zero_[k]*"), >, 0);

    /* The shared folder's file system is a module. */
    g_assert_cmpint(bc_samples_matching("module", "dd;*;vfs_write_[k];*v9fs_*_[k];*"), >, 0);
    g_autoptr(BcProcess) functions = bc_process_run(0, "bpfcollect stats --top 0 module.bpfrep");
    bc_assert_matches(functions->out, "\\[9p\\] +v9fs_");
}

static void system_wide_records_old_and_new_processes(void)
{
    bc_process_free(run_in_guest(0, "",
                                 BYSTANDER "(while :; do actor name=newcomer spin=100; done) &\n"
                                           "bpfcollect profile -o r --system-wide -d 3\n"
                                           "kill -0 $(cat pid)\n"));
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    JsonObject *bystander = bc_stats_thread(stats, "bystander");
    g_assert_cmpint(bc_int(bystander, "pid"), ==, bc_file_await_number("pid"));
    g_assert_cmpint(bc_int(bystander, "running_ns"), >, 0);
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "rcu_preempt"), "voluntary_switches"), >, 0);
    g_assert_cmpint(bc_samples_matching("r", "bystander;*main;perform;spin_until*"), >, 0);
    g_assert_cmpint(bc_samples_matching("r", "newcomer;*main;perform;spin_for*"), >, 0);
}

static int64_t switches_of(JsonObject *stats, const char *name)
{
    JsonObject *thread = bc_stats_find_thread(stats, name);
    return thread ? bc_int(thread, "voluntary_switches") + bc_int(thread, "involuntary_switches")
                  : 0;
}

static void samples_and_switches_go_system_wide_separately(void)
{
    bc_process_free(run_in_guest(
        0, "",
        BYSTANDER
        "bpfcollect profile -o samples -s system-wide actor name=own spin=500\n"
        "bpfcollect profile -o switches --cpuctxsw system-wide actor name=own spin=500\n"));

    g_autoptr(JsonObject) samples = bc_stats_read_whole("samples");
    g_assert_cmpint(bc_samples_matching("samples", "own;*;spin_for*"), >, 0);
    g_assert_cmpint(bc_samples_matching("samples", "bystander;*;spin_until*"), >, 0);
    g_assert_cmpint(switches_of(samples, "own"), >, 0);

    g_autoptr(JsonObject) switches = bc_stats_read_whole("switches");
    g_assert_cmpint(bc_samples_matching("switches", "own;*;spin_for*"), >, 0);
    g_assert_cmpint(bc_samples_matching("switches", "bystander;*"), ==, 0);
    g_assert_cmpint(switches_of(switches, "bystander"), >, 0);
}

static void under_real_sudo_the_report_is_the_users(void)
{
    g_autoptr(BcProcess) run =
        run_in_guest(0, "--user",
                     "sudo bpfcollect profile -o r actor spin=100\n"
                     "stat -c '%U %G %a' r.bpfrep\n"
                     "bpfcollect stats r.bpfrep >/dev/null\n"
                     "sudo bpfcollect profile --run-as user id -un\n"
                     "bpfcollect profile --backend bpf echo started || echo $?\n");
    g_assert_cmpstr(run->out->str, ==, "user user 600\nuser\n125\n");
    bc_assert_matches(run->err, "sudo");
}

static const char *why_no_guest(void)
{
    struct utsname host;
    if (uname(&host) != 0 || !g_str_equal(host.machine, "x86_64"))
        return "the guest is x86-64, and this build is not";
    g_autofree char *qemu = g_find_program_in_path("qemu-system-x86_64");
    return qemu ? NULL : "QEMU is not installed: use tests/run, which installs it";
}

int main(int argc, char **argv)
{
    bc_sandbox_init(&argc, &argv, why_no_guest());
    bc_sandbox_add("/lab/a-guest-returns-output-files-and-status",
                   a_guest_returns_output_files_and_status);
    bc_sandbox_add("/lab/a-guest-that-hangs-is-stopped", a_guest_that_hangs_is_stopped);
    bc_sandbox_add("/lab/a-launch-has-the-right-shares-and-kernel-names",
                   a_launch_has_the_right_shares_and_kernel_names);
    bc_sandbox_add("/lab/system-wide-records-old-and-new-processes",
                   system_wide_records_old_and_new_processes);
    bc_sandbox_add("/lab/samples-and-switches-go-system-wide-separately",
                   samples_and_switches_go_system_wide_separately);
    bc_sandbox_add("/lab/under-real-sudo-the-report-is-the-users",
                   under_real_sudo_the_report_is_the_users);
    return g_test_run();
}
