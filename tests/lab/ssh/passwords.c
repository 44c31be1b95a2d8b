/* Logging in with a password, and gaining root. */
#include "tests/lab/ssh/remote.h"

#include <signal.h>

#define SSH_PROMPT "password@lab's password: "
#define SUDO_PROMPT "[sudo] password for key on lab-key: "

static void answer(BcProcess *run, const char *prompt)
{
    bc_process_await_output(run, prompt);
    g_string_truncate(run->out, 0);
    bc_process_type(run, bc_ssh_guest_password());
    bc_process_type(run, "\n");
}

/* The password's random end, which no quoting would change. */
static const char *secret(void)
{
    return strrchr(bc_ssh_guest_password(), '\\') + 1;
}

/* Types the password at the first prompt. At a second, the run would never end. */
static void finish_on_terminal(BcProcess *run, const char *prompt)
{
    answer(run, prompt);
    bc_process_finish(run, 0);
    g_assert_false(bc_text_matches(run->out, "password(:| for)"));
    g_assert_null(strstr(run->out->str, secret()));
}

static void a_first_use_asks_once_on_a_terminal(void)
{
    bc_ssh_guest_run("rm -rf /home/password/.cache");
    const int before = bc_ssh_guest_count_connections();
    g_autoptr(BcProcess) run = bc_process_start_on_terminal(BC_PROFILE "lab-password actor");
    finish_on_terminal(run, SSH_PROMPT);
    g_assert_cmpint(bc_ssh_guest_count_connections() - before, ==, 1);
    bc_remote_assert_report("actor");
}

static void ssh_asks_once_through_askpass(void)
{
    bc_remote_use_askpass(0);
    bc_remote_record("lab-password");
    g_assert_cmpint(bc_count_lines("prompts", "."), ==, 1);
    g_assert_cmpint(bc_count_lines("prompts", SSH_PROMPT), ==, 1);
}

static void sudo_asks_once_on_a_terminal(void)
{
    g_autoptr(BcProcess) run = bc_process_start_on_terminal(BC_PROFILE "lab-key" BC_SUDO "id");
    finish_on_terminal(run, SUDO_PROMPT);
    bc_assert_matches(run->out, "uid=0\\(root\\)");
    bc_remote_assert_report("id");
}

/* The search's own arguments hold the secret only as a pattern that does not match itself. */
static char *search_for_secret(const char *places)
{
    return g_strdup_printf("grep -rlas -D skip '[%c]%s' %s", *secret(), secret() + 1, places);
}

/* Adds the arguments and environments of a process and its descendants. */
static void list_process_files(GString *files, const char *pid)
{
    g_string_append_printf(files, " /proc/%s/cmdline /proc/%s/environ", pid, pid);
    g_autofree char *file = g_strdup_printf("/proc/%s/task/%s/children", pid, pid);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(file, &text, NULL, NULL));
    g_auto(GStrv) children = g_strsplit(g_strstrip(text), " ", -1);
    for (char **child = children; *child; child++)
        list_process_files(files, *child);
}

static void assert_secret_is_only_in_the_decoy(const BcProcess *client)
{
    g_autofree char *there = search_for_secret(
        "/proc/[0-9]*/cmdline /proc/[0-9]*/environ /var /home /root /tmp /run /dev/shm /etc");
    bc_ssh_guest_run("printf %%s %c %s >/tmp/decoy", *secret(), secret() + 1);
    bc_remote_assert_answer("/tmp/decoy", "%s || true; rm /tmp/decoy", there);

    g_autofree char *pid = g_strdup_printf("%d", client->pid);
    g_autoptr(GString) places = g_string_new(".");
    list_process_files(places, pid);
    bc_file_write("decoy", secret());
    g_autofree char *here = search_for_secret(places->str);
    g_autoptr(BcProcess) found = bc_process_run(0, "%s", here);
    g_assert_cmpstr(found->out->str, ==, "./decoy\n");
}

static void the_password_is_in_no_argument_file_or_log(void)
{
    bc_remote_use_askpass(0);
    g_autoptr(BcProcess) run =
        bc_process_start("env HOME=. TMPDIR=. XDG_RUNTIME_DIR=. " BC_PROFILE "lab-password" BC_SUDO
                         "sh -c 'cat >/tmp/input; echo ready; exec sleep 600'");
    bc_process_await_output(run, "ready");
    g_assert_cmpint(bc_count_lines("prompts", "^\\[sudo\\]"), ==, 1);
    bc_ssh_guest_run("grep 'password : .*COMMAND=.*bpfcollect' /var/log/messages");
    assert_secret_is_only_in_the_decoy(run);

    kill(run->pid, SIGTERM);
    bc_process_finish(run, 128 + SIGTERM);
    g_assert_null(strstr(run->err->str, secret()));
    json_object_unref(bc_stats_read_whole("r"));
    bc_remote_await_quiet();
}

static void a_wrong_password_for_sudo_is_asked_again(void)
{
    bc_remote_use_askpass(1);
    g_autoptr(BcProcess) run = bc_process_run(0, BC_PROFILE "lab-key" BC_SUDO "id -u");
    g_assert_cmpstr(run->out->str, ==, "0\n");
    g_assert_cmpint(bc_count_lines("prompts", "^\\Q" SUDO_PROMPT "\\E$"), ==, 2);
}

static void three_wrong_passwords_fail_in_sudos_words(void)
{
    bc_remote_use_askpass(100);
    g_autoptr(BcProcess) run = bc_process_run(BC_FAILED, BC_PROFILE "lab-key --sudo id");
    bc_remote_assert_failure(run->err, "permission", "3 incorrect password attempts");
    g_assert_cmpint(bc_count_lines("prompts", "."), ==, 3);
}

static void with_no_way_to_ask_sudo_fails(void)
{
    g_autoptr(BcProcess) run =
        bc_process_run(BC_FAILED, "setsid -w " BC_PROFILE "lab-key --sudo id");
    bc_remote_assert_failure(run->err, "permission", NULL);
    bc_assert_matches(run->err, "password");
    bc_remote_await_quiet();
}

static void a_user_who_may_not_sudo_is_told_so(void)
{
    bc_remote_use_askpass(0);
    g_autoptr(BcProcess) run = bc_process_run(BC_FAILED, BC_PROFILE "lab-plain --sudo id");
    bc_remote_assert_failure(run->err, "permission", "plain is not in the sudoers file");
}

static void sudo_without_a_password_asks_nothing_and_gets_bpf(void)
{
    bc_remote_use_askpass(0);
    bc_remote_record("lab-admin --sudo");
    g_assert_cmpint(bc_count_lines("prompts", "."), ==, 0);
    g_autoptr(JsonObject) stats = bc_stats_read("r");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, "bpf");
}

/* sudo drops SSH_CONNECTION and replaces PATH. */
static void the_caller_runs_with_their_own_environment(void)
{
    bc_remote_use_askpass(0);
    g_autoptr(BcProcess) run = bc_process_run(
        0, BC_PROFILE "lab-busybox" BC_SUDO "--run-as @caller "
                      "sh -c 'echo $(id -un) $HOME $PWD $PATH ${SSH_CONNECTION##* }'");
    g_assert_cmpstr(run->out->str, ==, "busybox /home/busybox /home/busybox /busybox 22\n");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, "perf");
}

/* What the viewer runs for "As root" on its own machine, which here is the guest. The pkexec is a
 * stand-in that does what the real one does to the folder and the environment. */
static void without_ssh_only_the_collector_is_raised(const void *raiser)
{
    bc_ssh_guest_run(
        "cd /home/admin; rm -rf work; mkdir -p work/sudo work/pkexec; cd work\n"
        "printf '#!/bin/sh\\necho not in sudoers; exit 1' >pkexec/sudo\n"
        "printf '#!/bin/sh\\nshift; cd /; exec /usr/bin/sudo env -i PKEXEC_UID=$(id -u) \"$@\"' "
        ">pkexec/pkexec\n"
        "chmod +x pkexec/*; chown -R admin: .");
    g_autoptr(BcProcess) run = bc_process_run(
        0,
        "ssh -F '%s' lab-admin 'cd work; PATH=$PWD/%s:$PATH MINE=kept "
        "~/.cache/bpfcollect/bpfcollect-arm64 profile --sudo --backend perf --run-as @caller -o r "
        "sh -c \"echo \\$(id -un) \\$PWD \\$MINE \\$(stat -c %%U /proc/\\$PPID r.bpfrep)\"'",
        bc_ssh_guest_config(), (const char *)raiser);
    g_assert_cmpstr(run->out->str, ==, "admin /home/admin/work kept root admin\n");
    bc_assert_matches(run->err, "wrote r\\.bpfrep .* lost$");
}

static void status_describes_the_target(const void *sudo)
{
    const bool is_root = g_str_equal(sudo, "root");
    g_autoptr(BcProcess) run = bc_process_run(
        0, "bpfcollect status --format json --ssh lab-admin %s", is_root ? "--sudo" : "");
    g_autoptr(JsonNode) root = json_from_string(run->out->str, NULL);
    g_assert_nonnull(root);
    g_assert_cmpstr(bc_string(json_node_get_object(root), "backend"), ==, is_root ? "bpf" : "user");
    if (!is_root)
        bc_assert_matches(run->out, "perf_event_paranoid");
}

void bc_add_password_cases(void)
{
    BC_ADD_REMOTE(BC_QUICK, a_first_use_asks_once_on_a_terminal);
    BC_ADD_REMOTE(BC_QUICK, ssh_asks_once_through_askpass);
    BC_ADD_REMOTE(BC_QUICK, sudo_asks_once_on_a_terminal);
    BC_ADD_REMOTE(BC_QUICK, the_password_is_in_no_argument_file_or_log);
    BC_ADD_REMOTE(BC_QUICK, a_wrong_password_for_sudo_is_asked_again);
    BC_ADD_REMOTE(BC_QUICK, three_wrong_passwords_fail_in_sudos_words);
    BC_ADD_REMOTE(BC_QUICK, with_no_way_to_ask_sudo_fails);
    BC_ADD_REMOTE(BC_QUICK, a_user_who_may_not_sudo_is_told_so);
    BC_ADD_REMOTE(BC_QUICK, sudo_without_a_password_asks_nothing_and_gets_bpf);
    BC_ADD_REMOTE(BC_QUICK, the_caller_runs_with_their_own_environment);
    BC_ADD_REMOTE_VARIANT(BC_QUICK, without_ssh_only_the_collector_is_raised, "sudo");
    BC_ADD_REMOTE_VARIANT(BC_QUICK, without_ssh_only_the_collector_is_raised, "pkexec");
    BC_ADD_REMOTE_VARIANT(BC_QUICK, status_describes_the_target, "user");
    BC_ADD_REMOTE_VARIANT(BC_SLOW, status_describes_the_target, "root");
}
