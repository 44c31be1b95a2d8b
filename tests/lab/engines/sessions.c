/* Named sessions, from inside a uid-mapped LXC container. */
#include "tests/lab/engines/engines.h"

static void assert_one_warning(void)
{
    g_autoptr(BcProcess) launch = bc_visit_command_ended("launch", 0);
    g_auto(GStrv) parts = g_strsplit(launch->err->str, "opengl", -1);
    g_assert_cmpuint(g_strv_length(parts), ==, 2);
}

/* Returns the program's pid. */
static int64_t assert_whole(const char *report, const char *backend, bool has_samples)
{
    g_autoptr(JsonObject) stats = bc_visit_report(report);
    g_assert_cmpstr(bc_string(stats, "arch"), ==, "aarch64");
    g_assert_cmpstr(bc_string(stats, "sched_source"), ==, backend);
    g_assert_cmpint(bc_int(stats, "duration_ns"), >=, 2000 * BC_MS);

    /* It works for a tenth of the time. */
    JsonObject *app = bc_stats_thread(stats, "app");
    g_assert_cmpint(bc_int(app, "running_ns"), >, 100 * BC_MS);
    g_assert_cmpint(bc_int(app, "blocked_ns"), >, 1000 * BC_MS);
    if (has_samples)
        bc_assert_own_names("app", "red", 10);
    else
        g_assert_cmpint(bc_int(stats, "samples"), ==, 0);
    return bc_int(app, "pid");
}

static void each_start_and_stop_makes_a_whole_report(const void *backend)
{
    g_autoptr(BcProcess) map = bc_visit_command_ended("uid_map", 0);
    bc_assert_matches(map->out, "^ *0 +100000 ");
    assert_one_warning();
    g_assert_cmpint(assert_whole("first", backend, false), ==,
                    assert_whole("second", backend, true));
    g_autoptr(BcProcess) sessions = bc_visit_command_ended("sessions", 0);
    bc_assert_matches(sessions->out, "default +idle");
    bc_process_free(bc_visit_command_ended("shutdown", 0));
}

static void interrupting_the_program_leaves_a_whole_report(const void *backend)
{
    assert_one_warning();
    assert_whole("interrupted", backend, true);
}

static void the_line_that_status_names_gives_whole_buffers(const void *unused)
{
    g_autoptr(JsonObject) limited = bc_visit_status("limited");
    g_autoptr(JsonObject) raised = bc_visit_status("raised");
    g_assert_false(bc_visit_says_yes(limited, "locked_memory"));
    g_assert_true(bc_visit_says_yes(raised, "locked_memory"));
}

static void add_cases(int paranoid, const char *backend)
{
    BC_ADD_SCENE(BC_ALWAYS, each_start_and_stop_makes_a_whole_report, backend, "start_and_stop %d",
                 paranoid);
    BC_ADD_SCENE(BC_ALWAYS, interrupting_the_program_leaves_a_whole_report, backend,
                 "stop_on_exit %d", paranoid);
}

void bc_add_session_cases(void)
{
    add_cases(2, "perf");
    add_cases(4, "user");
    BC_ADD_SCENE(BC_ALWAYS, the_line_that_status_names_gives_whole_buffers, NULL,
                 "more_locked_memory");
}
