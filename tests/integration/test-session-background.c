/* launch -w false, which returns and leaves its controller behind. */
#include "tests/integration/session-fixture.h"

#include <signal.h>

#define SPINNER "actor mark=pid spin-until=end"
#define SPINNING "actor;*main;perform;spin_until*"

/* In a script, $bc is the program and $launch the start of a launch in the background. */
static BcProcess *start_script_on_terminal(const char *lines)
{
    g_autofree char *script =
        g_strdup_printf("bc='%s'; launch=\"$bc launch --backend %s -w false\"\n%s\n",
                        bc_session_program(), bc_session_backend(), lines);
    bc_file_write("script", script);
    return bc_process_start_on_terminal("sh -e script");
}

static int controller_pid(void)
{
    g_autofree char *listed = bc_session_listed("default", "controller_pid");
    const int pid = (int)g_ascii_strtoll(listed, NULL, 10);
    g_assert_cmpint(pid, >, 1);
    return pid;
}

/* The script leads the terminal's session, so its end hangs up its process group. */
static void one_shell_launches_starts_and_stops_and_the_session_outlives_it(void)
{
    g_autoptr(BcProcess) shell = start_script_on_terminal(
        "said=$($launch -s none -t opengl " SPINNER " 2>&1); echo \"$said\"\n"
        "$bc start; $bc stop");
    bc_process_finish(shell, 0);
    bc_assert_matches(shell->out, "(?s)not traced: opengl.*run: bpfcollect start.*wrote");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("report1");
    g_assert_cmpint(bc_int(stats, "samples"), ==, 0);
    const int pid = bc_file_await_number("pid");
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "actor"), "pid"), ==, pid);

    const int controller = controller_pid();
    g_autoptr(BcProcess) seen = bc_process_run(0, "grep PPid /proc/%d/status", pid);
    g_assert_cmpint(g_ascii_strtoll(seen->out->str + strlen("PPid:"), NULL, 10), ==, controller);
    g_autoptr(BcProcess) held =
        bc_process_run(0, "ls -l /proc/%d/fd/ /proc/%d/fd/0", controller, pid);
    g_assert_false(bc_text_matches(held->out, "/dev/pts"));

    bc_session_do(0, "start -s process-tree -o r");
    bc_await_samples("r", SPINNING);
    bc_session_do(0, "shutdown");
    json_object_unref(bc_stats_read_whole("r"));
    bc_await_death(pid);
    bc_await_death(controller);
}

static void assert_interrupt_gives_a_whole_report(bool is_typed)
{
    g_autoptr(BcProcess) shell =
        start_script_on_terminal("$launch " SPINNER "; $bc start -x true -o r; echo live; read x");
    bc_process_await_output(shell, "live");
    bc_await_samples("r", SPINNING);
    const int controller = controller_pid();
    if (is_typed)
        bc_process_type(shell, "\003");
    else
        kill(bc_file_await_number("pid"), SIGINT);
    bc_await_death(controller);
    json_object_unref(bc_stats_read_whole("r"));

    g_autoptr(BcProcess) stop = bc_session_run(0, "stop");
    bc_assert_matches(stop->err, "(?s)exited with status 130.*wrote");
    bc_assert_matches(stop->out, "/r\\.bpfrep$");
}

static void ctrl_c_on_the_script_gives_a_whole_report(void)
{
    assert_interrupt_gives_a_whole_report(true);
}

static void sigint_to_the_command_gives_a_whole_report(void)
{
    assert_interrupt_gives_a_whole_report(false);
}

static void the_next_command_tells_how_the_command_ended(void)
{
    static const struct {
        const char *words;
        int status;
    } nexts[] = {{"stop", 1}, {"shutdown", 0}, {"start", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(nexts); i++) {
        bc_session_do(0, "launch -w false actor sleep-until=end exit=3");
        const int controller = controller_pid();
        bc_file_write("end", "");
        bc_await_death(controller);
        bc_session_assert_state("default", "absent");
        g_autoptr(BcProcess) next = bc_session_run(nexts[i].status, nexts[i].words);
        bc_assert_matches(next->err, "exited with status 3");
        bc_run("rm end");
    }
}

static void a_failure_to_launch_is_told_at_once(void)
{
    g_autoptr(BcProcess) missing = bc_session_run(1, "launch -w false ./missing");
    bc_assert_matches(missing->err, "cannot run");
    bc_session_assert_state("default", "absent");
}

static void the_command_keeps_piped_input_and_closed_streams_do_no_harm(void)
{
    g_autoptr(BcProcess) shell = start_script_on_terminal(
        "echo 7 | $launch --session piped sh -c 'cat >draft; mv draft got'\n"
        "$launch " SPINNER " <&- >&- 2>&-; $bc start -o r; $bc shutdown");
    bc_process_finish(shell, 0);
    g_assert_cmpint(bc_file_await_number("got"), ==, 7);
    json_object_unref(bc_stats_read_whole("r"));
    bc_session_do(0, "shutdown --session piped");
}

#define ADD_FOR(way, name, test) \
    bc_session_add_for(&bc_session_ways[way], "/session-background/" name, test)

int main(int argc, char **argv)
{
    bc_user_tests_init(&argc, &argv);
    bc_session_add_for_each(
        "/session-background/one-shell-launches-starts-and-stops-and-the-session-outlives-it",
        one_shell_launches_starts_and_stops_and_the_session_outlives_it);
    ADD_FOR(2, "ctrl-c-on-the-script-gives-a-whole-report",
            ctrl_c_on_the_script_gives_a_whole_report);
    ADD_FOR(0, "sigint-to-the-command-gives-a-whole-report",
            sigint_to_the_command_gives_a_whole_report);
    ADD_FOR(2, "the-next-command-tells-how-the-command-ended",
            the_next_command_tells_how_the_command_ended);
    ADD_FOR(2, "a-failure-to-launch-is-told-at-once", a_failure_to_launch_is_told_at_once);
    ADD_FOR(2, "the-command-keeps-piped-input-and-closed-streams-do-no-harm",
            the_command_keeps_piped_input_and_closed_streams_do_no_harm);
    return g_test_run();
}
