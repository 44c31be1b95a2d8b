/* The collector and its command on a real terminal. */
#include "tests/integration/fixture/process.h"
#include "tests/integration/fixture/results.h"
#include "tests/integration/fixture/sandbox.h"

#include <signal.h>

#define CTRL_C "\003"
#define CTRL_Z "\032"

/* Progress is redrawn in place, with a bare carriage return or an escape sequence. */
#define REDRAWING "\r[^\r\n]|\033"

static void ctrl_c_ends_with_a_whole_report(void)
{
    g_autoptr(BcProcess) run =
        bc_process_start_on_terminal("bpfcollect profile -o r actor mark=pid spin-until=never");
    bc_await_samples("r", "actor;*");
    bc_process_type(run, CTRL_C);
    bc_process_finish(run, 128 + SIGINT);
    bc_await_death(bc_file_await_number("pid"));
    bc_assert_matches(run->out, "r\\.bpfrep");
    json_object_unref(bc_stats_read_whole("r"));
    g_assert_cmpint(bc_samples_matching("r", "actor;*main;perform;spin_until*"), >, 0);
}

static void a_command_that_handles_ctrl_c_gives_its_own_status(void)
{
    g_autoptr(BcProcess) run = bc_process_start_on_terminal(
        "bpfcollect profile -o r sh -c 'trap \"exit 5\" INT; echo ready; while :; do :; done'");
    bc_process_await_output(run, "ready\r\n");
    bc_process_type(run, CTRL_C);
    bc_process_finish(run, 5);
    json_object_unref(bc_stats_read_whole("r"));
}

static void top_takes_its_keys(void)
{
    g_autoptr(BcProcess) run = bc_process_start_on_terminal("bpfcollect profile -o r top");
    bc_process_await_output(run, "COMMAND");
    bc_process_type(run, "q");
    bc_process_finish(run, 0);
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "top"), "running_ns"), >, 0);
}

static void a_job_is_suspended_and_resumed_by_its_shell(void)
{
    g_autoptr(BcProcess) shell =
        bc_process_start_on_terminal("env HISTFILE=/dev/null bash --norc --noediting -i");
    bc_process_type(shell, "bpfcollect profile -o r sh -c 'echo ready$((1+1)); read n; exit $n'\n");
    bc_process_await_output(shell, "ready2");
    bc_process_type(shell, CTRL_Z);
    bc_process_await_output(shell, "Stopped");
    bc_process_type(shell, "fg; exit\n9\n");
    bc_process_finish(shell, 9);
    json_object_unref(bc_stats_read_whole("r"));
}

static void progress_does_not_erase_the_commands_last_line(void)
{
    g_autoptr(BcProcess) run = bc_process_start_on_terminal("bpfcollect profile printf answer");
    bc_process_finish(run, 0);
    bc_assert_matches(run->out, "\\Aanswer[^\r]*wrote report1");
}

static void progress_is_shown_only_on_a_terminal(void)
{
    g_autoptr(BcProcess) shown = bc_process_start_on_terminal("bpfcollect profile actor spin=100");
    bc_process_finish(shown, 0);
    bc_assert_matches(shown->out, REDRAWING);

    g_autoptr(BcProcess) piped = bc_process_run(0, "bpfcollect profile actor spin=100");
    g_assert_false(bc_text_matches(piped->err, REDRAWING));
    g_assert_cmpstr(piped->out->str, ==, "");
}

static void a_report_is_not_poured_onto_a_terminal(void)
{
    g_autoptr(BcProcess) run =
        bc_process_start_on_terminal("bpfcollect profile -o - actor mark=started");
    bc_process_finish(run, 125);
    bc_assert_matches(run->out, "terminal");
    g_assert_false(bc_file_exists("started"));
}

int main(int argc, char **argv)
{
    bc_sandbox_init(&argc, &argv, bc_sandbox_why_no_bpf());
    bc_sandbox_add("/terminal/ctrl-c-ends-with-a-whole-report", ctrl_c_ends_with_a_whole_report);
    bc_sandbox_add("/terminal/a-command-that-handles-ctrl-c-gives-its-own-status",
                   a_command_that_handles_ctrl_c_gives_its_own_status);
    bc_sandbox_add("/terminal/top-takes-its-keys", top_takes_its_keys);
    bc_sandbox_add("/terminal/a-job-is-suspended-and-resumed-by-its-shell",
                   a_job_is_suspended_and_resumed_by_its_shell);
    bc_sandbox_add("/terminal/progress-is-shown-only-on-a-terminal",
                   progress_is_shown_only_on_a_terminal);
    bc_sandbox_add("/terminal/a-report-is-not-poured-onto-a-terminal",
                   a_report_is_not_poured_onto_a_terminal);
    bc_sandbox_add("/terminal/progress-does-not-erase-the-commands-last-line",
                   progress_does_not_erase_the_commands_last_line);
    return g_test_run();
}
