/* Links that drop or crawl, by way of link-relay.c. */
#include "tests/lab/ssh/remote.h"

#include <signal.h>
#include <unistd.h>

/* 32 MB of events: well over what the kernel's ring and the collector's queues hold together. */
enum {
    FLOOD_ROUNDS = 4000
};

static void use_relay(void)
{
    bc_remote_add_ssh_options("-o \"ProxyCommand='" BC_TEST_RELAY "' %p\"");
}

static BcProcess *start_endless(const char *options)
{
    use_relay();
    BcProcess *run = bc_process_start(BC_PROFILE "%s " BC_ENDLESS, options);
    bc_process_await_output(run, "ready");
    bc_await_samples("r", "endless;*red_work*");
    return run;
}

static void assert_dropped(BcProcess *run)
{
    bc_process_finish(run, BC_FAILED);
    bc_assert_matches(run->err, "^bpfcollect: the link to lab-\\w+ dropped");
    bc_assert_matches(run->err, "r\\.bpfrep");
    g_autoptr(JsonObject) stats = bc_stats_read("r");
    g_assert_false(json_object_get_boolean_member(stats, "complete"));
    g_assert_cmpint(bc_samples_matching("r", "endless;*red_work*"), >, 0);
    bc_remote_await_quiet();
}

static void a_closed_link_leaves_a_report_and_nothing_running(const void *account)
{
    g_autoptr(BcProcess) run = start_endless(bc_remote_options_for(account));
    bc_file_write("cut", "");
    assert_dropped(run);
}

/* The guest's connection stays open, so only the collector's own timeout can end it. */
static void a_silent_link_leaves_a_report_and_nothing_running(const void *account)
{
    g_autofree char *options =
        g_strconcat(bc_remote_options_for(account), " --ssh-timeout 10", NULL);
    g_autoptr(BcProcess) run = start_endless(options);
    bc_file_write("silent", "");
    assert_dropped(run);
}

static void a_killed_client_leaves_nothing_running(void)
{
    g_autoptr(BcProcess) run = start_endless("lab-admin" BC_SUDO);
    kill(run->pid, SIGKILL);
    bc_process_finish(run, -SIGKILL);
    bc_remote_await_quiet();
}

/* The link carries under 2 kB/s, so the program could never end if it waited for its report. */
static void a_slow_link_loses_events_and_does_not_stall_the_program(void)
{
    use_relay();
    bc_ssh_guest_run("rm -f /tmp/flooded");
    g_autoptr(BcProcess) run =
        bc_process_start(BC_PROFILE "lab-admin --sudo --sample none --ssh-timeout 120 "
                                    "sh -c 'echo ready; exec /usr/bin/flood %d /tmp/flooded'",
                         FLOOD_ROUNDS);
    bc_process_await_output(run, "ready");
    bc_file_write("slow", "");
    bc_ssh_guest_run("timeout 900 sh -c 'until [ -e /tmp/flooded ]; do sleep 1; done'");
    g_assert_true(bc_process_is_running(run));

    g_assert_no_errno(unlink("slow"));
    bc_process_finish(run, 0);
    g_autoptr(JsonObject) stats = bc_stats_read("r");
    g_assert_true(json_object_get_boolean_member(stats, "complete"));
    g_assert_cmpint(bc_int(stats, "lost"), >, 0);
    bc_assert_matches(run->err, " [1-9][0-9,]* lost");
}

void bc_add_link_cases(void)
{
    BC_ADD_REMOTE_VARIANT(BC_QUICK, a_closed_link_leaves_a_report_and_nothing_running, "user");
    BC_ADD_REMOTE_VARIANT(BC_SLOW, a_closed_link_leaves_a_report_and_nothing_running, "root");
    BC_ADD_REMOTE_VARIANT(BC_QUICK, a_silent_link_leaves_a_report_and_nothing_running, "root");
    BC_ADD_REMOTE_VARIANT(BC_SLOW, a_silent_link_leaves_a_report_and_nothing_running, "user");
    BC_ADD_REMOTE(BC_SLOW, a_slow_link_loses_events_and_does_not_stall_the_program);
    BC_ADD_REMOTE(BC_SLOW, a_killed_client_leaves_nothing_running);
}
