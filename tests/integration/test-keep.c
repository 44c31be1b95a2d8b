/* --keep, with real recordings. */
#include "tests/integration/cases/wait-list.h"
#include "tests/integration/session-fixture.h"

#include <signal.h>

#define MS INT64_C(1000000)
#define WINDOW_NS (400 * MS)

/* The shell waits throughout. Its first child is long gone when the second ends. */
#define EARLY_AND_LATE \
    "sh -c 'actor name=early spin=50; actor name=late sleep=1300 spin-again=200; true'"

static void assert_keeps(JsonObject *stats, int64_t keep_ns)
{
    g_assert_cmpint(bc_int(stats, "duration_ns"), >=, keep_ns);
    g_assert_cmpint(bc_int(stats, "duration_ns"), <, keep_ns + WINDOW_NS);
}

static void only_the_end_is_saved_with_names_and_open_waits(void)
{
    g_autoptr(BcProcess) run =
        bc_process_run(0, "%s profile --backend %s -o r --keep 500ms " EARLY_AND_LATE,
                       bc_session_program(), bc_session_backend());
    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    assert_keeps(list->stats, 500 * MS);
    g_assert_null(bc_stats_find_thread(list->stats, "early"));
    g_assert_cmpint(bc_samples_matching("r", "late;*main;perform;spin_again*"), >, 0);
    g_autofree char *total = g_strdup_printf(": %d samples", (int)bc_int(list->stats, "samples"));
    bc_assert_matches(run->err, total);

    g_autoptr(GPtrArray) waits = bc_wait_list_find(list, "sh", "wait");
    g_assert_cmpuint(waits->len, >=, 1);
    const BcListedWait *first = waits->pdata[0];
    g_assert_cmpint(first->start_ns, ==, 0);
    g_assert_cmpint(first->duration_ns, >=, 200 * MS);
}

static void a_pipe_gets_the_end_too(void)
{
    bc_run("sh -c 'bpfcollect profile --keep 100ms -o - actor sleep=900 spin=50 | cat >r.bpfrep'");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    assert_keeps(stats, 100 * MS);
}

static void await_duration(const char *report, int64_t duration_ns)
{
    bc_await_samples(report, "actor;*");
    for (BcPatience patience = bc_patience("the recording to grow");; bc_pause(patience)) {
        g_autoptr(JsonObject) stats = bc_stats_read(report);
        if (bc_int(stats, "duration_ns") >= duration_ns)
            return;
    }
}

static void start_and_stop_each_take_keep(void)
{
    g_autoptr(BcProcess) launch = bc_session_launch("actor spin-until=end");
    const char *const commands[][2] = {{"start -f -o r --keep 200ms", "stop"},
                                       {"start -f -o r", "stop --keep=200ms"}};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        bc_session_do(0, commands[i][0]);
        await_duration("r", 2 * WINDOW_NS);
        bc_session_do(0, commands[i][1]);
        g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
        assert_keeps(stats, 200 * MS);
        g_assert_cmpint(bc_samples_matching("r", "actor;*main;perform;spin_until*"), >, 0);
    }
    bc_session_do(0, "shutdown");
    bc_process_finish(launch, 0);
}

static void a_killed_flight_recorder_leaves_the_end(void)
{
    g_autoptr(BcProcess) run = bc_process_start(
        "bpfcollect profile -o r --keep 200ms actor mark=pid spin=1000 sleep=3000 spin-until=end");
    bc_await_samples("r", "*spin_for*");
    BcPatience patience = bc_patience("the start to be dropped");
    while (bc_samples_matching("r", "*spin_for*"))
        bc_pause(patience);
    bc_await_samples("r", "actor;*main;perform;spin_until*");
    kill(run->pid, SIGKILL);
    bc_process_finish(run, -SIGKILL);
    bc_file_write("end", "");
    bc_await_death(bc_file_await_number("pid"));

    g_autoptr(JsonObject) stats = bc_stats_read("r");
    g_assert_false(json_object_get_boolean_member(stats, "complete"));
    g_assert_cmpint(bc_thread_life_ns(bc_stats_thread(stats, "actor")), ==,
                    bc_int(stats, "duration_ns"));
}

int main(int argc, char **argv)
{
    bc_user_tests_init(&argc, &argv);
    const BcSessionWay *bpf = &bc_session_ways[0];
    bc_session_add_for(bpf, "/keep/only-the-end-is-saved-with-names-and-open-waits",
                       only_the_end_is_saved_with_names_and_open_waits);
    bc_session_add_for(bpf, "/keep/a-pipe-gets-the-end-too", a_pipe_gets_the_end_too);
    bc_session_add_for(&bc_session_ways[2], "/keep/start-and-stop-each-take-keep",
                       start_and_stop_each_take_keep);
    bc_session_add_for(&bc_session_ways[1], "/keep/a-killed-flight-recorder-leaves-the-end",
                       a_killed_flight_recorder_leaves_the_end);
    return g_test_run();
}
