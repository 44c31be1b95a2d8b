/* The parts of recording that need no window. */
#include "common/base/command-line.h"
#include "gui/record/passwords.h"
#include "gui/record/plan.h"
#include "gui/record/shell-words.h"
#include "gui/record/ssh-hosts.h"
#include "gui/record/transcript.h"

static void write_in_home(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(g_get_home_dir(), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void assert_hosts(const char *expected)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    bc_ssh_hosts_read(hosts, g_get_home_dir());
    g_ptr_array_add(hosts, NULL);
    g_autofree char *names = g_strjoinv(" ", (char **)hosts->pdata);
    g_assert_cmpstr(names, ==, expected);
}

static void test_hosts(void)
{
    assert_hosts("");
    write_in_home(".ssh/config", "# Host commented\n"
                                 "Host jetson orin # the robots\n"
                                 "  HostName 10.0.0.2\n"
                                 "\thOsT=\"quoted\" *.lab db? !not -oProxyCommand=x\r\n"
                                 "Host = spaced jetson\n"
                                 "Match host matched\n"
                                 "Host\n"
                                 "Host \"unclosed\n"
                                 "Host bad\xff last");
    assert_hosts("jetson orin quoted spaced last");
}

static void test_includes(void)
{
    write_in_home(".ssh/config", "Host first\nInclude conf.d/*.conf missing \"~/my hosts\" conf.d\n"
                                 "Host last\n");
    write_in_home(".ssh/conf.d/b.conf", "Host b\nInclude config nested\n");
    write_in_home(".ssh/conf.d/a.conf", "Host a\n");
    write_in_home(".ssh/conf.d/c.off", "Host off\n");
    write_in_home(".ssh/nested", "Host nested\n");
    write_in_home("my hosts", "Host mine\n");
    assert_hosts("first a b nested mine last");
}

static void test_quoting(void)
{
    char *words[] = {"printf", "[%s]", "",     "a b",  "it's", "\"$HOME\"", "`id`", "*",     "~",
                     "#",      "a\\",  "x\ny", "ok\n", "é;",   "=ls",       "!!",   "{a,b}", NULL};
    g_autofree char *line = bc_command_line_from_argv(words);
    g_autofree char *printed = NULL;
    g_assert_true(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", line, NULL}, NULL, 0, NULL, NULL,
                               &printed, NULL, NULL, NULL));
    g_assert_cmpstr(printed, ==,
                    "[][a b][it's][\"$HOME\"][`id`][*][~][#][a\\][x\ny][ok\n][é;][=ls][!!][{a,b}]");

    g_auto(GStrv) again = bc_shell_words_split(line, NULL, NULL);
    g_assert_true(g_strv_equal((const char *const *)again, (const char *const *)words));
}

static void test_splitting(void)
{
    g_auto(GStrv) words = bc_shell_words_split(" ~/a '~/b' c~ \"d'|\" \\$e f#", "/my home", NULL);
    g_autofree char *joined = g_strjoinv(",", words);
    g_assert_cmpstr(joined, ==, "/my home/a,~/b,c~,d'|,$e,f#");

    g_auto(GStrv) variables = bc_shell_words_split("A=~/a:~:~/b B='~' C=c~ -d=~ e:~", "/h", NULL);
    g_autofree char *values = g_strjoinv(",", variables);
    g_assert_cmpstr(values, ==, "A=/h/a:/h:/h/b,B=~,C=c~,-d=~,e:~");

    const char *refused[] = {"a | b", "a >b", "a $B",  "a \"$B\"", "a *",
                             "a #b",  "~/a",  "A=~/a", "'a",       "a\\"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(bc_shell_words_split(refused[i], NULL, &error));
        g_assert_nonnull(error);
    }
}

static void assert_line(const BcPlan *plan, const char *expected)
{
    g_auto(BcPlanProblems) problems = {0};
    g_auto(GStrv) words = bc_plan_profile_words(plan, &problems);
    g_autofree char *line = bc_command_line_from_argv(words);
    g_assert_cmpstr(line, ==, expected);
}

static BcPlan full_plan(void)
{
    return (BcPlan){.is_remote = true,
                    .as_root = true,
                    .texts = {"me@orin", "./a 'b c'", "~/w", "A='1, 2'", "7", "web", "99", "2m",
                              "/tmp/no such 100%h"}};
}

static void test_command_lines(void)
{
#define START "bpfcollect profile --ssh me@orin --sudo -F 99 -d 2m -o '/tmp/no such 100%%h.bpfrep' "
    BcPlan plan = full_plan();
    assert_line(&plan, START "--run-as @caller --directory '~/w' --env 'A=1, 2' -- ./a 'b c'");
    plan.is_command_root = true;
    assert_line(&plan, START "--directory '~/w' --env 'A=1, 2' -- ./a 'b c'");
    plan.is_command_root = false;
    plan.kind = BC_PLAN_PROCESS;
    assert_line(&plan, START "--pid 7");
    plan.kind = BC_PLAN_CONTAINER;
    assert_line(&plan, START "--container web");
    plan.kind = BC_PLAN_SYSTEM;
    assert_line(&plan, START "--system-wide");
}

static void test_problems(void)
{
    static const struct {
        BcField field;
        char *text;
    } faults[] = {
        {BC_FIELD_HOST, ""},           {BC_FIELD_HOST, "-oProxyCommand=x"},
        {BC_FIELD_HOST, "a -p 2"},     {BC_FIELD_COMMAND, " "},
        {BC_FIELD_COMMAND, "A=1 ./a"}, {BC_FIELD_ENVIRONMENT, "A=1 2"},
        {BC_FIELD_RATE, "0"},          {BC_FIELD_RATE, "50001"},
        {BC_FIELD_DURATION, "-1"},     {BC_FIELD_REPORT, "~/missing/a"},
        {BC_FIELD_REPORT, "~/"},       {BC_FIELD_REPORT, "~/taken"},
    };
    write_in_home("taken.bpfrep", "");
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        BcPlan plan = full_plan();
        g_auto(BcPlanProblems) problems = {0};
        plan.texts[faults[i].field] = faults[i].text;
        g_assert_null(bc_plan_profile_words(&plan, &problems));
        g_assert_cmpint(bc_plan_problems_first(&problems), ==, faults[i].field);
    }
}

static void test_transcript(void)
{
    static const char bytes[] = "\033[1;31mré\033(Bd\033[0m\r\n\033]0;title\a10%\r99%\n"
                                "a\tbx\b\0\xff\033]8;;x\033\\!\n\033]endless\nop\0337note\0338en";
    g_autoptr(BcTranscript) transcript = bc_transcript_new();
    for (size_t i = 0; i < sizeof bytes - 1; i++)
        bc_transcript_feed(transcript, bytes + i, 1);
    g_assert_cmpstr(bc_transcript_lines(transcript), ==, "réd\n99%\na       b\\xff!\n\n");
    g_autofree char *open_line = bc_transcript_open_line(transcript);
    g_assert_cmpstr(open_line, ==, "open");

    for (int i = 0; i < BC_TRANSCRIPT_MOST_BYTES; i++)
        bc_transcript_feed(transcript, "€", strlen("€"));
    bc_transcript_feed(transcript, "\nlast\n", 6);
    g_assert_cmpuint(strlen(bc_transcript_lines(transcript)), <=, BC_TRANSCRIPT_MOST_BYTES);
    g_assert_true(g_str_has_suffix(bc_transcript_lines(transcript), "€\nlast\n"));
    g_assert_null(strchr(bc_transcript_lines(transcript), '\\'));
}

static const char *recall_anew(BcPasswords *passwords, const char *host, const char *prompt)
{
    bool is_repeat;
    bc_passwords_begin_attempt(passwords, host);
    return bc_passwords_recall(passwords, prompt, &is_repeat);
}

static void test_passwords(void)
{
    const char *lasting[] = {"me@a's password: ", "(me@a) Password: ",
                             "[sudo] password for me on a: ", "Enter passphrase for key '/k': "};
    const char *passing[] = {"(me@a) Verification code: ", "One-time password (OATH) for `me': ",
                             "(me@a) New password: ", "Password & OTP: "};
    g_autoptr(BcPasswords) passwords = bc_passwords_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lasting); i++) {
        bc_passwords_begin_attempt(passwords, "a");
        bc_passwords_note(passwords, lasting[i], "kept");
        bc_passwords_note(passwords, passing[i], "123456");
        g_assert_null(recall_anew(passwords, "a", passing[i]));
        g_assert_null(recall_anew(passwords, "b", lasting[i]));
        g_assert_cmpstr(recall_anew(passwords, "a", lasting[i]), ==, "kept");
    }
    bc_passwords_doubt_last(passwords);
    g_assert_null(recall_anew(passwords, "a", lasting[3]));

    /* Cancelling sudo's question casts no doubt on the login. */
    bool is_repeat;
    g_assert_nonnull(recall_anew(passwords, "a", lasting[0]));
    g_assert_null(bc_passwords_recall(passwords, "[sudo] password for you on a: ", &is_repeat));
    bc_passwords_doubt_last(passwords);

    g_assert_nonnull(recall_anew(passwords, "a", lasting[0]));
    g_assert_null(bc_passwords_recall(passwords, lasting[0], &is_repeat));
    g_assert_true(is_repeat);
    g_assert_null(recall_anew(passwords, "a", lasting[0]));
}

int main(int argc, char **argv)
{
    /* G_TEST_OPTION_ISOLATE_DIRS would do this, but it leaks. */
    g_autofree char *home = g_dir_make_tmp("bpfcollect-record-XXXXXX", NULL);
    g_setenv("HOME", home, TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/record/hosts-are-the-names-that-are-no-patterns", test_hosts);
    g_test_add_func("/record/includes-are-followed-in-order-and-once", test_includes);
    g_test_add_func("/record/a-shell-reads-back-the-quoted-words", test_quoting);
    g_test_add_func("/record/what-needs-a-shell-is-refused", test_splitting);
    g_test_add_func("/record/each-choice-has-its-command-line", test_command_lines);
    g_test_add_func("/record/a-problem-is-laid-at-its-field", test_problems);
    g_test_add_func("/record/output-is-harmless-and-bounded", test_transcript);
    g_test_add_func("/record/only-accepted-lasting-secrets-are-reused", test_passwords);
    const int status = g_test_run();
    g_spawn_sync(NULL, (char *[]){"/bin/rm", "-r", home, NULL}, NULL, 0, NULL, NULL, NULL, NULL,
                 NULL, NULL);
    return status;
}
