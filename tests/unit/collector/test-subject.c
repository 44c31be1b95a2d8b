#include "common/base/command-line.h"
#include "target/sources/bpf/kernel-release.h"
#include "target/subject/account.h"
#include "target/subject/procfs.h"

#include <sys/prctl.h>
#include <unistd.h>

static void test_shell_splits_a_command_line_into_the_same_words(void)
{
    char *words[] = {"printf", "%s\\0", "", "a b", "it's", "$HOME", "`id`", "*", "~", "é\n#", NULL};
    g_autofree char *line = bc_command_line_from_argv(words);
    g_autofree char *script = g_strconcat(line, " | tr '\\0' '|'", NULL);
    g_autofree char *output = NULL;
    g_assert_true(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", script, NULL}, NULL, 0, NULL, NULL,
                               &output, NULL, NULL, NULL));
    g_assert_cmpstr(output, ==, "|a b|it's|$HOME|`id`|*|~|é\n#|");

    g_autofree char *cut = bc_command_line_from_args("ls\0-l\0a b", 9);
    g_assert_cmpstr(cut, ==, "ls -l 'a b'");
}

static void test_name_with_brackets_is_read_from_proc(void)
{
    BcProcStat stat;
    prctl(PR_SET_NAME, "a) S 1 (b\n");
    g_assert_true(bc_procfs_stat(getpid(), gettid(), &stat));
    g_assert_cmpstr(stat.name, ==, "a) S 1 (b\n");
    g_assert_cmpuint(stat.parent_pid, ==, getppid());
    g_assert_cmpint(stat.state, ==, BC_STATE_RUNNABLE);
}

static void test_account_is_found_by_name_or_number(void)
{
    g_autoptr(BcAccount) root = bc_account_find("root", NULL);
    g_autoptr(BcAccount) zero = bc_account_find("0", NULL);
    g_autoptr(BcAccount) unlisted = bc_account_find("3999999:77", NULL);
    g_assert_cmpuint(root->uid, ==, 0);
    g_assert_cmpstr(zero->name, ==, "root");
    g_assert_cmpuint(unlisted->uid, ==, 3999999);
    g_assert_cmpuint(unlisted->gid, ==, 77);

    const char *const wrong[] = {"", ":", "no-such-user", "3999999", "-1", "4294967295:0", "0:x"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_null(bc_account_find(wrong[i], NULL));
}

static void test_kernels_that_hang_are_known_by_their_upstream_version(void)
{
    const struct {
        BcKernelRelease release;
        bool hangs;
    } kernels[] = {
        {{"5.18.19", "#1"}, false},
        {{"5.19.0", "#1"}, true},
        {{"6.1.35-v8+", "#1"}, true},
        {{"6.1.36", "#1"}, false},
        {{"6.3.9", "#1"}, true},
        {{"6.3.10", "#1"}, false},
        {{"6.4", "#1"}, false},
        {{"6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)"}, true},
        {{"6.1.0-18-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1 (2024-02-01)"}, false},
        {{"6.1.0-rpi7-rpi-v8", "#1 SMP PREEMPT Debian 1:6.1.63-1+rpt1 (2023-11-24)"}, false},
        {{"6.2.0-39-generic", "#40-Ubuntu", "Ubuntu 6.2.0-39.40-generic 6.2.16\n"}, true},
        {{"5.15.136-tegra", "#1 SMP PREEMPT"}, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        g_test_message("%s", kernels[i].release.release);
        g_assert_cmpint(bc_kernel_release_hangs_on_user_reads(&kernels[i].release), ==,
                        kernels[i].hangs);
    }
}

static void test_only_old_preemptible_kernels_recurse(void)
{
    static const BcKernelRelease kernels[] = {
        {"5.15.136-tegra", "#1 SMP PREEMPT"},
        {"5.10.0-33-amd64", "#1 SMP Debian 5.10.226-1 (2024-10-03)"},
        {"6.1.0-rpi7-rpi-v8", "#1 SMP PREEMPT Debian 1:6.1.63-1+rpt1 (2023-11-24)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++)
        g_assert_cmpint(bc_kernel_release_recurses_on_softirq_raise(&kernels[i]), ==, i == 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/subject/shell-splits-a-command-line-into-the-same-words",
                    test_shell_splits_a_command_line_into_the_same_words);
    g_test_add_func("/subject/name-with-brackets-is-read-from-proc",
                    test_name_with_brackets_is_read_from_proc);
    g_test_add_func("/subject/account-is-found-by-name-or-number",
                    test_account_is_found_by_name_or_number);
    g_test_add_func("/subject/kernels-that-hang-are-known-by-their-upstream-version",
                    test_kernels_that_hang_are_known_by_their_upstream_version);
    g_test_add_func("/subject/only-old-preemptible-kernels-recurse",
                    test_only_old_preemptible_kernels_recurse);
    return g_test_run();
}
