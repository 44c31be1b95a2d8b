/* launch, start, stop, shutdown and sessions list, as they are meant to be used. */
#include "tests/integration/session-fixture.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define CTRL_C "\003"
#define CTRL_Z "\032"
#define SPINNER "actor mark=pid spin-until=end"
#define SPINNING "actor;*main;perform;spin_until*"

static void assert_whole(const char *report, const char *pattern)
{
    g_autoptr(JsonObject) stats = bc_stats_read_whole(report);
    g_assert_cmpstr(bc_string(stats, "backend"), ==, bc_session_backend());
    g_assert_cmpint(bc_samples_matching(report, pattern), >, 0);
}

static unsigned count_entries(int pid, const char *folder)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, folder);
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    unsigned count = 0;
    while (g_dir_read_name(dir))
        count++;
    return count;
}

static void assert_status(int pid, const char *pattern)
{
    g_autoptr(BcProcess) cat = bc_process_run(0, "cat /proc/%d/status", pid);
    bc_assert_matches(cat->out, pattern);
}

/* One thread, and no descriptor of a BPF object, a perf event or a binary. */
static void assert_at_rest(const BcProcess *launch, int pid)
{
    g_autofree char *parent = g_strdup_printf("^PPid:\t%d\nTracerPid:\t0$", launch->pid);
    assert_status(pid, parent);
    BcPatience patience = bc_patience("the controller's threads to end");
    while (count_entries(launch->pid, "task") > 1)
        bc_pause(patience);
    g_autoptr(BcProcess) held = bc_process_run(
        0, "sh -c 'ls -l /proc/%d/fd/ 2>/dev/null; cat /proc/%d/maps'", launch->pid, launch->pid);
    bc_assert_matches(held->out, "signalfd");
    g_assert_false(bc_text_matches(held->out, "bpf-(map|prog)|bpf_link|perf_event|actor|bpfrep"));
}

static void each_start_and_stop_makes_a_report(void)
{
    g_autoptr(BcProcess) launch =
        bc_session_launch("actor mark=pid spin-until=next name=second spin-until=end exit=3");
    const int pid = bc_file_await_number("pid");
    bc_session_assert_state("default", "idle");
    assert_at_rest(launch, pid);

    bc_session_do(0, "start");
    bc_session_assert_state("default", "recording");
    bc_session_do(1, "start");
    bc_await_samples("report1", SPINNING);
    g_autoptr(BcProcess) stop = bc_session_run(0, "stop");
    bc_assert_matches(stop->out, "\\A/.*/report1\\.bpfrep\n\\z");
    assert_whole("report1", SPINNING);
    assert_at_rest(launch, pid);
    bc_session_do(1, "stop");

    bc_file_write("next", "");
    bc_session_do(0, "start");
    bc_await_samples("report2", "second;*");
    bc_session_do(0, "stop");
    assert_whole("report2", "second;*main;perform;spin_until*");
    assert_at_rest(launch, pid);

    bc_file_write("end", "");
    bc_process_finish(launch, 0);
    bc_assert_matches(launch->err, "\\A.*in another terminal: bpfcollect start\n.*status 3\n\\z");
    bc_session_assert_state("default", "absent");
}

static void a_start_before_the_launch_records_from_the_first_instruction(void)
{
    bc_session_do(0, "start -x false -F 999 -o r");
    bc_session_assert_state("default", "waiting");
    g_assert_false(bc_file_exists("r.bpfrep"));
    g_autoptr(BcProcess) launch = bc_session_launch("actor spin=150 exit=4");
    bc_process_finish(launch, 0);
    assert_whole("r", "actor;*main;perform;spin_for*");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "actor"), "running_ns"), >=, 135000000);

    g_autoptr(BcProcess) late = bc_session_run(0, "stop");
    bc_assert_matches(late->out, "/r\\.bpfrep$");
    bc_session_do(1, "stop");
}

/* The commands of a user of Nsight Systems, who also asks for OpenGL and no samples. */
static void switches_alone_are_recorded_and_opengl_gets_one_warning(void)
{
    g_autoptr(BcProcess) launch =
        bc_session_launch_on_terminal("-s none -t opengl,osrt -t cuda,OpenGL " SPINNER);
    bc_file_await_number("pid");
    g_autoptr(BcProcess) start = bc_session_run(0, "start");
    bc_session_do(0, "stop");
    bc_session_do(0, "start -x true");
    bc_process_type(launch, CTRL_C);
    bc_process_finish(launch, 0);

    bc_assert_matches(launch->out, "warning: not traced: opengl, cuda\r$");
    g_assert_false(bc_text_matches(launch->out, "(?s)not traced.*not traced"));
    g_assert_false(bc_text_matches(start->err, "not traced"));
    for (const char *const *name = (const char *[]){"report1", "report2", NULL}; *name; name++) {
        g_autoptr(JsonObject) stats = bc_stats_read_whole(*name);
        g_assert_cmpint(bc_int(stats, "samples"), ==, 0);
        g_assert_cmpstr(bc_string(stats, "sched_source"), ==, bc_session_backend());
        g_assert_nonnull(bc_stats_thread(stats, "actor"));
    }
}

static void ctrl_c_ends_the_recording_of_a_command_that_survives_it(void)
{
    bc_session_do(0, "start -x true -o r");
    g_autoptr(BcProcess) launch =
        bc_session_launch_on_terminal("sh -c 'trap \"\" INT; exec " SPINNER "'");
    bc_await_samples("r", SPINNING);
    bc_process_type(launch, CTRL_C);
    bc_process_await_output(launch, "wrote");
    assert_whole("r", SPINNING);
    bc_session_assert_state("default", "idle");
    bc_file_write("end", "");
    bc_process_finish(launch, 0);
}

static void a_shell_suspends_and_resumes_a_session(void)
{
    g_autoptr(BcProcess) shell =
        bc_process_start_on_terminal("env HISTFILE=/dev/null bash --norc --noediting -i");
    g_autofree char *line = g_strdup_printf("%s launch --backend %s sh -c 'read n; exit $n'\n",
                                            bc_session_program(), bc_session_backend());
    bc_process_type(shell, line);
    bc_process_await_output(shell, "launched process");
    bc_session_do(0, "start -o r");
    bc_process_type(shell, CTRL_Z);
    bc_process_await_output(shell, "Stopped");
    bc_session_assert_state("default", "suspended");
    bc_process_type(shell, "fg; exit\n9\n");
    bc_process_finish(shell, 0);
    bc_assert_matches(shell->out, "exited with status 9");
    json_object_unref(bc_stats_read_whole("r"));
}

static void the_report_goes_to_starts_folder_and_its_options_win(void)
{
    g_autoptr(BcProcess) launch = bc_session_launch("-s none -o launchs " SPINNER);
    const int pid = bc_file_await_number("pid");
    bc_run("mkdir 50%%");
    bc_run("env -C 50%% PART=%%h SUDO_UID=1234 bpfcollect start -s process-tree -o %%q{PART}-%%p");
    g_autofree char *report = g_strdup_printf("50%%/%%h-%d", pid);
    bc_await_samples(report, SPINNING);
    bc_session_do(0, "stop");
    g_autofree char *file = g_strconcat(report, ".bpfrep", NULL);
    struct stat status;
    g_assert_no_errno(stat(file, &status));
    g_assert_cmpuint(status.st_uid, ==, 1234);

    bc_run("env -C 50%% bpfcollect start -d 10ms");
    bc_session_await_words(launch, "wrote");
    g_autoptr(BcProcess) stop = bc_session_run(0, "stop");
    bc_assert_matches(stop->err, "launchs\\.bpfrep.* 0 samples");
    g_assert_true(bc_file_exists("launchs.bpfrep"));

    g_autoptr(BcProcess) again = bc_session_run(1, "start");
    bc_assert_matches(again->err, "already exists");
    g_autoptr(BcProcess) empty = bc_session_run(1, "start -f --cpuctxsw none");
    bc_assert_matches(empty->err, "nothing to record");
    bc_session_do(0, "shutdown");
    bc_process_finish(launch, 0);
}

static void sessions_are_apart_and_their_names_stay_text(void)
{
    const char *odd = "../a b/$(touch x)";
    g_autoptr(BcProcess) first = bc_session_launch("--session one actor name=one spin-until=end");
    g_autoptr(BcProcess) second = bc_session_launch(
        "--session '../a b/$(touch x)' actor name=two trap mark=pid spin-until=end");
    g_autoptr(BcProcess) third = bc_session_run(1, "launch --session one actor mark=ran");
    bc_assert_matches(third->err, "already has a command");
    bc_assert_matches(second->err, "start --session '\\.\\./a b/\\$\\(touch x\\)'$");
    g_autofree char *pid = bc_session_listed(odd, "pid");
    g_assert_cmpint(g_ascii_strtoll(pid, NULL, 10), ==, bc_file_await_number("pid"));

    bc_session_do(0, "start --session one -o one");
    bc_session_do(0, "start --session '../a b/$(touch x)' -o two");
    g_autoptr(BcProcess) list = bc_session_run(0, "sessions list");
    bc_assert_matches(list->out, "^one +recording +[0-9]+ +/.*/one\\.bpfrep +actor name=one");
    bc_await_samples("one", "one;*");
    bc_await_samples("two", "two;*");

    g_autoptr(BcProcess) shutdown = bc_session_run(0, "shutdown --session '../a b/$(touch x)'");
    bc_assert_matches(shutdown->out, "/two\\.bpfrep$");
    bc_session_assert_state(odd, "absent");
    bc_process_finish(second, 0);
    bc_assert_matches(second->out, "got SIGTERM");
    bc_session_assert_state("one", "recording");
    bc_session_do(0, "shutdown --session one --kill sigkill");
    bc_process_finish(first, 0);
    assert_whole("one", "one;*");
    assert_whole("two", "two;*");
    g_assert_cmpint(bc_samples_matching("one", "two;*") + bc_samples_matching("two", "one;*"), ==,
                    0);
    g_assert_false(bc_file_exists("ran") || bc_file_exists("x"));
}

static void a_daemon_stays_in_its_session(void)
{
    g_autoptr(BcProcess) launch = bc_session_launch("setsid --fork " SPINNER);
    const int pid = bc_file_await_number("pid");
    bc_session_await_words(launch, "the command has exited");
    bc_session_do(0, "start -o r");
    bc_await_samples("r", SPINNING);
    bc_session_do(0, "shutdown --kill none");
    bc_process_finish(launch, 0);
    assert_whole("r", SPINNING);
    assert_status(pid, "^TracerPid:\t0$");
    bc_file_write("end", "");
    bc_await_death(pid);
}

static void sigterm_ends_the_session_with_a_whole_report(void)
{
    g_autoptr(BcProcess) launch = bc_session_launch(SPINNER);
    bc_session_do(0, "start -x false -o r");
    bc_await_samples("r", SPINNING);
    kill(launch->pid, SIGTERM);
    bc_process_finish(launch, 0);
    bc_await_death(bc_file_await_number("pid"));
    assert_whole("r", SPINNING);
}

#define ADD_FOR_EACH(name, test) bc_session_add_for_each("/sessions/" name, test)
#define ADD_FOR(way, name, test) bc_session_add_for(&bc_session_ways[way], "/sessions/" name, test)

int main(int argc, char **argv)
{
    bc_user_tests_init(&argc, &argv);
    ADD_FOR_EACH("each-start-and-stop-makes-a-report", each_start_and_stop_makes_a_report);
    ADD_FOR_EACH("a-start-before-the-launch-records-from-the-first-instruction",
                 a_start_before_the_launch_records_from_the_first_instruction);
    ADD_FOR_EACH("switches-alone-are-recorded-and-opengl-gets-one-warning",
                 switches_alone_are_recorded_and_opengl_gets_one_warning);
    ADD_FOR(2, "ctrl-c-ends-the-recording-of-a-command-that-survives-it",
            ctrl_c_ends_the_recording_of_a_command_that_survives_it);
    ADD_FOR(2, "a-shell-suspends-and-resumes-a-session", a_shell_suspends_and_resumes_a_session);
    ADD_FOR(0, "the-report-goes-to-starts-folder-and-its-options-win",
            the_report_goes_to_starts_folder_and_its_options_win);
    ADD_FOR(0, "sessions-are-apart-and-their-names-stay-text",
            sessions_are_apart_and_their_names_stay_text);
    ADD_FOR(2, "a-daemon-stays-in-its-session", a_daemon_stays_in_its_session);
    ADD_FOR(1, "sigterm-ends-the-session-with-a-whole-report",
            sigterm_ends_the_session_with_a_whole_report);
    return g_test_run();
}
