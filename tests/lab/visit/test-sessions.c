/* Sessions with the static collector: on ARM64 under Yama, and through real engines' clients.
 *
 *     test-sessions debian-12-arm64|engines-amd64 [GLib's options]
 */
#include "tests/lab/visit/visit.h"

#define WHOLE_CONTAINER "the whole container is recorded"

typedef struct {
    const char *engine;
    const char *verb;
    const char *container;
    bool takes_residents_later;
} Client;

static void each_way_of_ending_gives_a_whole_report(const void *backend)
{
    g_autoptr(BcProcess) launch = bc_visit_command_ended("launch", 0);
    bc_assert_matches(launch->err, "not traced: opengl");
    g_autoptr(JsonObject) states = bc_visit_report("states");
    g_assert_cmpstr(bc_string(states, "sched_source"), ==, backend);
    g_assert_cmpint(bc_int(states, "samples"), ==, 0);
    g_assert_cmpint(bc_int(bc_stats_thread(states, "tour"), "running_ns"), >, 0);

    for (const char *const *name = (const char *[]){"sampled", "interrupted", NULL}; *name;
         name++) {
        g_autoptr(JsonObject) stats = bc_visit_report(*name);
        g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
        g_assert_cmpint(bc_samples_matching("r", "tour;_start;*;main;*"), >, 0);
    }
}

static void yama_keeps_out_a_collector_that_is_no_ancestor(const void *unused)
{
    g_autoptr(BcProcess) stranger = bc_visit_command_ended("stranger", 125);
    bc_assert_matches(stranger->err, "ptrace_scope|Yama");
}

static void assert_followed(const char *report, const char *thread, const char *container,
                            bool has_residents)
{
    g_autoptr(JsonObject) stats = bc_visit_report(report);
    g_assert_cmpstr(bc_string(bc_stats_thread(stats, thread), "container"), ==, container);
    g_autofree char *pattern = g_strconcat(thread, ";*;main;steady;red_work*", NULL);
    g_assert_cmpint(bc_samples_matching("r", pattern), >, 0);
    g_assert_null(bc_stats_find_thread(stats, "bystander"));
    g_assert_true((bc_stats_find_thread(stats, "resident") != NULL) == has_residents);

    g_autofree char *start_name = g_strconcat(report, "-start", NULL);
    g_autoptr(BcProcess) start = bc_visit_command_ended(start_name, 0);
    g_autoptr(BcProcess) summary = bc_process_run(0, "sh -c 'bpfcollect stats r.bpfrep 2>&1'");
    g_assert_true(bc_text_matches(start->err, WHOLE_CONTAINER) == has_residents);
    g_assert_true(bc_text_matches(summary->out, WHOLE_CONTAINER) == has_residents);
    g_assert_false(bc_text_matches(summary->out, "only the client"));
}

static void each_recording_follows_the_client(const void *data)
{
    const Client *client = data;
    g_autofree char *thread = g_strconcat(client->verb, "-visitor", NULL);
    assert_followed("first", thread, client->container, false);
    assert_followed("second", thread, client->container, client->takes_residents_later);
    assert_followed("third", thread, client->container, client->takes_residents_later);
    bc_process_free(bc_visit_command_ended("shutdown", 0));
}

static void a_container_made_before_the_start_is_found(const void *unused)
{
    assert_followed("late", "latecomer", "late", false);
}

static void add_engine_cases(void)
{
    static const Client clients[] = {
        {"docker", "exec", "docker-web", true},
        {"docker", "run", "docker-job"},
        {"podman", "exec", "podman-web"},
    };
    for (const Client *client = clients; client < clients + G_N_ELEMENTS(clients); client++)
        BC_ADD_SCENE(BC_ALWAYS, each_recording_follows_the_client, client, "client_session %s %s",
                     client->engine, client->verb);
    BC_ADD_SCENE(BC_ALWAYS, a_container_made_before_the_start_is_found, NULL,
                 "late_client_session docker");
}

static void add_plain_cases(void)
{
    BC_ADD_SCENE(BC_ALWAYS, each_way_of_ending_gives_a_whole_report, "bpf", "session bpf root");
    BC_ADD_SCENE(BC_ALWAYS, each_way_of_ending_gives_a_whole_report, "perf", "session perf user");
    BC_ADD_SCENE(BC_ALWAYS, each_way_of_ending_gives_a_whole_report, "user", "session user user");
    BC_ADD_SCENE(BC_ALWAYS, yama_keeps_out_a_collector_that_is_no_ancestor, NULL,
                 "session user user");
}

int main(int argc, char **argv)
{
    bc_visit_init(&argc, &argv, true);
    if (bc_guest->has_engines)
        add_engine_cases();
    else
        add_plain_cases();
    return g_test_run();
}
