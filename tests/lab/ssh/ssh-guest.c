#include "tests/lab/ssh/ssh-guest.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define COLLECTORS BC_TEST_SOURCE "/build-static"

static GPid boot_pid;
static char *config;
static char *password;

const char *bc_ssh_guest_why_not(void)
{
    if (!g_file_test(COLLECTORS "/bpfcollect-arm64", G_FILE_TEST_EXISTS))
        return "there is no static collector: use tests/run lab, which builds it";
    g_autofree char *qemu = g_find_program_in_path("qemu-system-aarch64");
    g_autofree char *ssh = g_find_program_in_path("ssh");
    return qemu && ssh ? NULL : "QEMU or ssh is missing: use tests/run lab, which installs them";
}

static void end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void end_guest(void)
{
    kill(boot_pid, SIGTERM);
    waitpid(boot_pid, NULL, 0);
}

/* Returns the configuration's path. */
static char *start_guest(const char *guest)
{
    const char *argv[] = {BC_TEST_SOURCE "/tests/lab/ssh/boot", guest, NULL};
    g_autoptr(GError) error = NULL;
    int out_fd;
    g_spawn_async_with_pipes("/", (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent,
                             NULL, &boot_pid, NULL, &out_fd, NULL, &error);
    g_assert_no_error(error);
    atexit(end_guest);

    char line[PATH_MAX];
    FILE *out = fdopen(out_fd, "r");
    if (!out || !fgets(line, sizeof line, out))
        g_error("the guest %s did not start: see the messages above", guest);
    fclose(out);
    return g_strdup(g_strchomp(line));
}

void bc_ssh_guest_boot(const char *guest)
{
    if (config)
        return;
    const char *running = g_getenv("BC_LAB_SSH_CONFIG");
    config = running ? g_strdup(running) : start_guest(guest);

    g_autofree char *folder = g_path_get_dirname(config);
    g_autofree char *password_file = g_build_filename(folder, "password", NULL);
    g_assert_true(g_file_get_contents(password_file, &password, NULL, NULL));
    g_strchomp(password);

    g_autofree char *quoted = g_shell_quote(config);
    g_autofree char *ssh = g_strconcat("ssh -F ", quoted, NULL);
    g_setenv("BPFCOLLECT_SSH", ssh, true);
    g_setenv("BPFCOLLECT_COLLECTORS", COLLECTORS, true);
    g_unsetenv("SSH_AUTH_SOCK");
    g_unsetenv("SSH_ASKPASS");
    g_unsetenv("SSH_ASKPASS_REQUIRE");
    g_unsetenv("SUDO_ASKPASS");
    bc_ssh_guest_run("true");
}

const char *bc_ssh_guest_config(void)
{
    return config;
}

const char *bc_ssh_guest_password(void)
{
    return password;
}

char *bc_ssh_guest_ask(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const char *argv[] = {"ssh", "-F", config, "lab-root", "set -e;", script, NULL};
    g_autoptr(GError) error = NULL;
    g_autofree char *messages = NULL;
    char *out = NULL;
    int status;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &messages,
                 &status, &error);
    g_assert_no_error(error);
    if (status != 0)
        g_error("this failed in the guest: %s: %s%s", script, out, messages);
    if (g_str_has_suffix(out, "\n"))
        out[strlen(out) - 1] = '\0';
    return out;
}

int bc_ssh_guest_count_connections(void)
{
    g_autofree char *count = bc_ssh_guest_ask("grep -c '^Connection from' /var/log/sshd.log");
    return (int)g_ascii_strtoll(count, NULL, 10);
}
