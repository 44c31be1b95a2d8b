/* What reaches the program on the target, and what comes back from it. */
#include "tests/lab/ssh/remote.h"

#define CTRL_C "\003"

/* Several times the largest buffer of a pipe or an ssh packet. */
enum {
    INPUT_BYTES = 300000
};

static void arguments_arrive_as_typed(const void *account)
{
    const char *words[] = {
        "two  words", "it's", "\"quoted\"", "$HOME", "$(id)", "`id`", "",       "a\nb\n", "*",
        "~",          "\\",   "; exit 3",   "--ssh", "%h",    "\t!#", "\xff é", "",
    };
    g_autoptr(GString) line = g_string_new("");
    g_autoptr(GString) expected = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *quoted = g_shell_quote(words[i]);
        g_string_append_printf(line, " %s", quoted);
        g_string_append_printf(expected, "<%s>", words[i]);
    }
    g_autoptr(BcProcess) run = bc_process_run(0, BC_PROFILE "%s printf '<%%s>'%s",
                                              bc_remote_options_for(account), line->str);
    g_assert_cmpstr(run->out->str, ==, expected->str);
}

static void the_folder_environment_outputs_and_status_are_the_programs(void)
{
    bc_ssh_guest_run("mkdir -p '/home/key/a $b'");
    g_autoptr(BcProcess) run =
        bc_process_run(7, BC_PROFILE "lab-key --directory '~/a $b' --env 'A=x, \"$y\"=' "
                                     "sh -c 'echo \"$PWD|$A\"; echo complaint >&2; exit 7'");
    g_assert_cmpstr(run->out->str, ==, "/home/key/a $b|x, \"$y\"=\n");
    bc_assert_matches(run->err, "^complaint$");
    bc_remote_assert_report("sh");
}

static void write_binary_input(void)
{
    g_autofree char *bytes = g_malloc(INPUT_BYTES);
    for (size_t i = 0; i < INPUT_BYTES; i++)
        bytes[i] = (char)g_test_rand_int();
    /* ssh's escape for hanging up. */
    memcpy(bytes, "\n~.\n", sizeof "\n~.\n");
    g_assert_true(g_file_set_contents("input", bytes, INPUT_BYTES, NULL));
}

static void binary_input_and_output_pass_unchanged(const void *account)
{
    write_binary_input();
    bc_run("sh -c '" BC_PROFILE "%s cat <input >output'", bc_remote_options_for(account));
    bc_run("cmp input output");
    bc_remote_assert_report("cat");
}

static void output_stays_out_of_a_report_on_stdout(void)
{
    g_autoptr(BcProcess) run =
        bc_process_run(0, "sh -c 'bpfcollect profile --ssh lab-key -o - echo spoken >r.bpfrep'");
    bc_assert_matches(run->err, "^spoken$");
    bc_remote_assert_report("echo");
}

static void interrupt_on_terminal(const char *options)
{
    g_autoptr(BcProcess) run = bc_process_start_on_terminal(
        BC_PROFILE "%s sh -c 'trap \"echo interrupted; exit 9\" INT; [ -t 1 ] && echo ready; "
                   "while :; do sleep 0.1; done'",
        options);
    bc_process_await_output(run, "ready\r\n");
    bc_process_type(run, CTRL_C);
    bc_process_finish(run, 9);
    bc_assert_matches(run->out, "interrupted\r\n");
    bc_remote_assert_report("sh");
    bc_remote_await_quiet();
}

static void ctrl_c_ends_with_a_whole_report(const void *account)
{
    interrupt_on_terminal(bc_remote_options_for(account));
}

/* ssh's client of a shared connection catches SIGINT even if it was started ignoring it. */
static void ctrl_c_ends_with_a_whole_report_through_a_control_master(void)
{
    const int before = bc_ssh_guest_count_connections();
    interrupt_on_terminal("lab-root --backend perf");
    g_assert_cmpint(bc_ssh_guest_count_connections(), ==, before);
}

void bc_add_program_cases(void)
{
    BC_ADD_REMOTE_VARIANT(BC_QUICK, arguments_arrive_as_typed, "user");
    BC_ADD_REMOTE_VARIANT(BC_QUICK, arguments_arrive_as_typed, "root");
    BC_ADD_REMOTE(BC_QUICK, the_folder_environment_outputs_and_status_are_the_programs);
    BC_ADD_REMOTE_VARIANT(BC_QUICK, binary_input_and_output_pass_unchanged, "user");
    BC_ADD_REMOTE_VARIANT(BC_SLOW, binary_input_and_output_pass_unchanged, "root");
    BC_ADD_REMOTE(BC_QUICK, output_stays_out_of_a_report_on_stdout);
    BC_ADD_REMOTE_VARIANT(BC_QUICK, ctrl_c_ends_with_a_whole_report, "user");
    BC_ADD_REMOTE_VARIANT(BC_SLOW, ctrl_c_ends_with_a_whole_report, "root");
    BC_ADD_REMOTE(BC_QUICK, ctrl_c_ends_with_a_whole_report_through_a_control_master);
}
