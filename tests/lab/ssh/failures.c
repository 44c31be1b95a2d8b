/* Each step's failure names the step, quotes the other side, and says what to do. */
#include "tests/lab/ssh/remote.h"

#include <netinet/in.h>
#include <unistd.h>

/* `profile` and `status` fail alike, and no report is left. */
static void assert_both_fail(const char *host, const char *step, const char *said)
{
    g_autoptr(BcProcess) profile = bc_process_run(BC_FAILED, BC_PROFILE "%s true", host);
    bc_remote_assert_failure(profile->err, step, said);
    g_assert_false(bc_file_exists("r.bpfrep"));
    g_autoptr(BcProcess) status = bc_process_run(1, "bpfcollect status --ssh %s", host);
    bc_remote_assert_failure(status->err, step, said);
    g_assert_cmpstr(status->out->str, ==, "");
}

/* The port is ours, and nothing listens on it. */
static void a_closed_port_fails_to_connect(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_no_errno(bind(fd, (struct sockaddr *)&address, size));
    g_assert_no_errno(getsockname(fd, (struct sockaddr *)&address, &size));
    g_autofree char *host = g_strdup_printf("ssh://key@lab:%d", ntohs(address.sin_port));
    assert_both_fail(host, "connect", "Connection refused");
    close(fd);
}

static void a_wrong_key_fails_to_log_in(void)
{
    assert_both_fail("lab-wrong-key", "log in", "Permission denied \\(publickey");
}

static void a_changed_host_key_stops_everything(void)
{
    assert_both_fail("lab-changed", "log in", "HOST IDENTIFICATION HAS CHANGED");
}

static void a_missing_collector_names_the_command_that_builds_it(void)
{
    bc_remote_add_user("bare");
    g_autoptr(BcProcess) run =
        bc_process_run(BC_FAILED, "env BPFCOLLECT_COLLECTORS=. " BC_PROFILE "bare@lab true");
    bc_remote_assert_failure(run->err, "copy", NULL);
    bc_assert_matches(run->err, "target/static/build arm64");
}

static void an_account_without_a_shell_fails_to_log_in(void)
{
    bc_remote_add_user("barred");
    bc_ssh_guest_run("sed -i '/^barred:/s|/bin/bash|/usr/sbin/nologin|' /etc/passwd");
    assert_both_fail("barred@lab", "log in", "This account is currently not available");
}

/* Another static program stands in for the collector, and rejects its argument. */
static void a_collector_that_does_not_run_fails_to_start(void)
{
    bc_remote_add_user("unlucky");
    bc_run("sh -c \"%s lab-root cat /usr/bin/actor >bpfcollect-arm64\"",
           g_getenv("BPFCOLLECT_SSH"));
    g_autoptr(BcProcess) run =
        bc_process_run(BC_FAILED, "env BPFCOLLECT_COLLECTORS=. " BC_PROFILE "unlucky@lab true");
    bc_remote_assert_failure(run->err, "start", "there is no step 'serve'");
}

static void what_needs_root_fails_at_permission(void)
{
    g_autoptr(BcProcess) run = bc_process_run(BC_FAILED, BC_PROFILE "lab-key --system-wide -d 1");
    bc_remote_assert_failure(run->err, "permission", "perf_event_paranoid");
    bc_assert_matches(run->err, "--sudo");
    g_assert_false(bc_file_exists("r.bpfrep"));
}

static void a_missing_program_ends_as_it_would_locally(void)
{
    g_autoptr(BcProcess) run = bc_process_run(127, BC_PROFILE "lab-key nonesuch");
    bc_assert_matches(run->err, "nonesuch");
    g_assert_false(bc_file_exists("r.bpfrep"));
}

static void a_host_is_never_taken_for_an_option(void)
{
    const char *hosts[] = {"'-oProxyCommand=touch taken'", "'-oProxyCommand=touch taken #@lab'"};
    const int before = bc_ssh_guest_count_connections();
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        g_autoptr(BcProcess) run = bc_process_run(BC_FAILED, BC_PROFILE "%s true", hosts[i]);
        bc_assert_matches(run->err, "--ssh");
    }
    g_assert_false(bc_file_exists("taken"));
    g_assert_cmpint(bc_ssh_guest_count_connections(), ==, before);
}

void bc_add_failure_cases(void)
{
    BC_ADD_REMOTE(BC_QUICK, a_closed_port_fails_to_connect);
    BC_ADD_REMOTE(BC_QUICK, a_wrong_key_fails_to_log_in);
    BC_ADD_REMOTE(BC_QUICK, a_changed_host_key_stops_everything);
    BC_ADD_REMOTE(BC_QUICK, a_missing_collector_names_the_command_that_builds_it);
    BC_ADD_REMOTE(BC_QUICK, an_account_without_a_shell_fails_to_log_in);
    BC_ADD_REMOTE(BC_QUICK, a_collector_that_does_not_run_fails_to_start);
    BC_ADD_REMOTE(BC_QUICK, what_needs_root_fails_at_permission);
    BC_ADD_REMOTE(BC_QUICK, a_missing_program_ends_as_it_would_locally);
    BC_ADD_REMOTE(BC_QUICK, a_host_is_never_taken_for_an_option);
}
