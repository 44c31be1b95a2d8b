/* Recording a cgroup, in a guest that boots once and plays the scenes of scenes.sh.
 *
 *     test-cgroup GUEST CPUS [--full] [GLib's options]
 *
 * BC_LAB_SCENES chooses scenes by a regular expression, such as "threads v1". */
#include "tests/integration/cases/cases.h"
#include "tests/lab/cgroup/stage.h"

typedef struct {
    const char *name, *layout, *backend;
    bool is_brief; /* and so in the default suite */
} Scene;

/* clang-format off */
static const Scene scenes[] = {
    {"members", "v2", "bpf", true}, {"members", "v2", "perf"}, {"members", "v2", "user"},
    {"members", "v2", "pair"},
    {"threads", "v2", "bpf"}, {"threads", "v2", "perf"}, {"threads", "v2", "user"},
    {"deserter", "v2", "bpf"}, {"deserter", "v2", "perf"}, {"deserter", "v2", "user"},
    {"namespaces", "v2", "bpf"}, {"namespaces", "v2", "perf"}, {"namespaces", "v2", "user"},
    {"interrupted", "v2", "bpf"}, {"interrupted", "v2", "perf"}, {"interrupted", "v2", "user"},
    {"within", "v2", "bpf"}, {"within", "v2", "perf"}, {"within", "v2", "user"},
    {"blinkered", "v2", "bpf"}, {"blinkered", "v2", "perf"}, {"blinkered", "v2", "user"},
    {"empty", "v2", "bpf"}, {"empty", "v2", "perf"},
    {"newcomers", "v2", "bpf"}, {"newcomers", "v2", "perf"}, {"newcomers", "v2", "user"},
    {"later", "v2", "bpf"}, {"later", "v2", "perf"},
    {"mistakes", "v2", "any", true},
    {"unprivileged", "v2", "perf"},
    {"members", "v1", "bpf"}, {"members", "v1", "perf", true}, {"members", "pids", "perf"},
    {"threads", "v1", "bpf"}, {"threads", "v1", "perf"},
    {"newcomers", "v1", "bpf"}, {"newcomers", "v1", "perf"},
    {"later", "v1", "bpf"}, {"later", "v1", "perf"},
};
/* clang-format on */

static BcStage stage = {"cgroup"};
static GString *script;

static bool is_one_of(const char *word, const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);
    return bc_matches(word, whole);
}

/* Brings the scene's files to the sandbox. */
static void fetch(const Scene *scene, int status)
{
    const char *folder =
        bc_stage_play(&stage, BC_TEST_SOURCE "/tests/lab/cgroup/scenes.sh", script->str);
    bc_run("cp -R '%s/%s-%s-%s/.' .", folder, scene->name, scene->layout, scene->backend);
    g_autoptr(BcProcess) messages = bc_process_run(0, "cat messages");
    g_test_message("%s", messages->out->str);
    g_assert_cmpint(bc_file_await_number("status"), ==, status);
}

static JsonObject *read_report(const Scene *scene)
{
    fetch(scene, 0);
    JsonObject *stats = bc_stats_read_whole("r");
    const bool is_pair = g_str_equal(scene->backend, "pair");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, is_pair ? "user" : scene->backend);
    g_assert_cmpstr(bc_string(stats, "sched_source"), ==, is_pair ? "bpf" : scene->backend);
    return stats;
}

/* The thread spent that long in spin_for(), and is counted neither short nor twice. */
static void assert_spun(const Scene *scene, JsonObject *stats, const char *thread, int ms)
{
    g_autofree char *pattern = g_strdup_printf("%s;_start;*;spin_for*", thread);
    const double hz = is_one_of(scene->backend, "user|pair") ? 199 : 999;
    const double sampled_ms = (double)bc_samples_matching("r", pattern) * 1000 / hz;
    g_test_message("%s: %.0f of %d ms", pattern, sampled_ms, ms);
    const double running_ms = (double)bc_int(bc_stats_thread(stats, thread), "running_ns") / BC_MS;
    /* While this machine keeps a guest's CPU waiting, a real clock goes on: without samples, and
     * perhaps past the end of the spin. */
    g_assert_cmpfloat(sampled_ms, >, stage.cpus == 1 ? 0.7 * ms : 0);
    g_assert_cmpfloat(sampled_ms, <, 1.4 * (stage.cpus == 1 ? ms : running_ms));

    /* The thread's own clock starts before the switch, and so counts a pause in between. */
    const double runnable_ms =
        (double)bc_int(bc_stats_thread(stats, thread), "runnable_ns") / BC_MS;
    g_assert_cmpfloat(running_ms + (stage.cpus == 1 ? 0 : runnable_ms), >, 0.9 * ms);
}

static void assert_brief_visits_are_named(const Scene *scene, JsonObject *stats)
{
    if (g_str_equal(scene->backend, "bpf"))
        bc_assert_command(bc_stats_thread(stats, "brief"), "actor name=brief spin=5");
    g_assert_nonnull(bc_stats_find_thread(stats, "move"));
    g_assert_nonnull(bc_stats_find_thread(stats, "fork"));
    /* A real clock can go on for all of a visit without one sample. */
    if (stage.cpus > 1)
        return;
    g_assert_cmpint(bc_samples_matching("r", "brief;_start;*;spin_for*"), >=, 3);
    g_assert_cmpint(bc_samples_matching("r", "move;_start;*;main;work_inside*"), >=, 3);
    g_assert_cmpint(bc_samples_matching("r", "fork;_start;*;main;work_inside*"), >=, 3);
    if (g_str_equal(scene->layout, "v2"))
        g_assert_cmpint(bc_samples_matching("r", "clone;_start;*;main;work_inside*"), >=, 3);
}

static void members_old_and_new_are_recorded_and_no_others(const void *data)
{
    const Scene *scene = data;
    g_autoptr(JsonObject) stats = read_report(scene);
    assert_spun(scene, stats, "old", 100);
    assert_spun(scene, stats, "nested", 100);
    assert_spun(scene, stats, "leaver", 100);
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "sleeper"), "blocked_ns"), >, 600 * BC_MS);
    g_assert_null(bc_stats_find_thread(stats, "bystander"));
    g_assert_cmpint(bc_samples_matching("r", "*work_outside*"), ==, 0);

    const bool polls = is_one_of(scene->backend, "user|pair") || g_str_equal(scene->layout, "pids");
    if (!polls)
        assert_brief_visits_are_named(scene, stats);
    g_autoptr(BcProcess) text = bc_process_run(0, "bpfcollect stats r.bpfrep");
    g_assert_cmpint(bc_text_matches(text->err, "member list was read"), ==, polls);
    bc_assert_matches(text->err, "left the cgroup");
}

static int64_t samples_of_helper(JsonObject *stats, int64_t pid)
{
    JsonArray *threads = json_object_get_array_member(stats, "threads");
    for (guint i = 0; i < json_array_get_length(threads); i++) {
        JsonObject *thread = json_array_get_object_element(threads, i);
        if (bc_int(thread, "pid") == pid && g_str_equal(bc_string(thread, "name"), "helper"))
            return bc_int(thread, "samples");
    }
    return 0;
}

static void every_thread_of_a_member_is_recorded(const void *data)
{
    static const char *const members[] = {"elder", "split", "mover", "younger"};
    g_autoptr(JsonObject) stats = read_report(data);
    int64_t helpers_samples = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        assert_spun(data, stats, members[i], 100);
        const int64_t samples =
            samples_of_helper(stats, bc_int(bc_stats_thread(stats, members[i]), "pid"));
        g_assert_cmpint(samples, >, 0);
        helpers_samples += samples;
    }
    g_assert_cmpint(bc_samples_matching("r", "helper;*"), ==, helpers_samples);
    g_assert_null(bc_stats_find_thread(stats, "bystander"));
}

static void a_child_that_leaves_at_once_is_sampled_and_told_of(const void *data)
{
    g_autoptr(JsonObject) stats = read_report(data);
    assert_spun(data, stats, "deserter", 100);
    g_autoptr(BcProcess) text = bc_process_run(0, "bpfcollect stats r.bpfrep");
    bc_assert_matches(text->err, "left the cgroup");
}

static void a_member_in_namespaces_has_names_and_both_pids(const void *data)
{
    g_autoptr(JsonObject) stats = read_report(data);
    for (const char *const *name = (const char *const[]){"old", "new", NULL}; *name; name++) {
        assert_spun(data, stats, *name, 100);
        g_assert_cmpint(bc_int(bc_stats_thread(stats, *name), "ns_pid"), ==, 1);
        g_assert_cmpint(bc_int(bc_stats_thread(stats, *name), "pid"), >, 1);
    }
}

static void ctrl_c_gives_a_whole_report_and_spares_the_members(const void *data)
{
    g_autoptr(JsonObject) stats = read_report(data);
    assert_spun(data, stats, "member", 100);
    g_assert_cmpuint(json_array_get_length(json_object_get_array_member(stats, "threads")), ==, 1);
    bc_run("grep -q '^TracerPid:.0$' member-status");
    g_assert_true(bc_file_exists("survived"));
}

static void a_member_outside_our_pid_namespace_is_told_of(const void *data)
{
    g_autoptr(JsonObject) stats = read_report(data);
    assert_spun(data, stats, "seen", 100);
    g_autoptr(BcProcess) text = bc_process_run(0, "bpfcollect stats r.bpfrep");
    bc_assert_matches(text->err, "outside the collector's pid namespace");
    if (g_str_equal(((const Scene *)data)->backend, "bpf"))
        g_assert_cmpint(bc_int(bc_stats_thread(stats, "hidden"), "pid"), ==, 0);
    else
        g_assert_null(bc_stats_find_thread(stats, "hidden"));
}

static void an_empty_cgroup_is_waited_on(const void *data)
{
    g_autoptr(JsonObject) stats = read_report(data);
    assert_spun(data, stats, "late", 50);
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "bystander"), "samples"), ==, 0);
}

static void a_user_records_their_own_for_a_time(const void *data)
{
    g_autoptr(JsonObject) stats = read_report(data);
    assert_spun(data, stats, "own", 100);
    g_assert_cmpint(bc_int(stats, "duration_ns"), ==, 1000 * BC_MS);
}

static void residents_and_their_children_stay_out(const void *data)
{
    g_autoptr(JsonObject) stats = read_report(data);
    assert_spun(data, stats, "newcomer", 100);
    g_assert_nonnull(bc_stats_find_thread(stats, "client"));
    g_assert_null(bc_stats_find_thread(stats, "resident"));
    g_assert_null(bc_stats_find_thread(stats, "offspring"));
}

static void a_cgroup_is_added_while_recording(const void *data)
{
    g_autoptr(JsonObject) stats = read_report(data);
    assert_spun(data, stats, "first", 100);
    assert_spun(data, stats, "second", 100);
    assert_spun(data, stats, "child", 100);
    g_assert_null(bc_stats_find_thread(stats, "bystander"));
}

static void a_wrong_path_is_told_what_is_there(const void *data)
{
    fetch(data, 125);
    g_autoptr(BcProcess) text = bc_process_run(0, "cat messages");
    bc_assert_matches(text->out, "no cgroup /sys/fs/cgroup/v2/box/outer\n.*/v2/box: inner$");
    bc_assert_matches(text->out, "no cgroup /box/outer\n.*/v2/box: inner$");
    bc_assert_matches(text->out, "cgroup.procs is a file, not a cgroup");
    bc_assert_matches(text->out, "ordinary folder, not a cgroup\n.*: /sys/fs/cgroup/v2$");
    bc_assert_matches(text->out, " \\. is an ordinary folder");
    bc_assert_matches(text->out, "no cgroup /\\.\\./box\n");
    g_assert_false(bc_file_exists("r.bpfrep"));
}

static void add_scene(const Scene *scene)
{
    g_autofree char *variant = g_strconcat(scene->layout, "-", scene->backend, NULL);
    g_string_append_printf(script, "play %s %s %s\n", scene->name, scene->layout, scene->backend);
    if (g_str_equal(scene->name, "members"))
        BC_ADD_VARIANT("/cgroup", members_old_and_new_are_recorded_and_no_others, variant, scene);
    else if (g_str_equal(scene->name, "threads"))
        BC_ADD_VARIANT("/cgroup", every_thread_of_a_member_is_recorded, variant, scene);
    else if (g_str_equal(scene->name, "deserter"))
        BC_ADD_VARIANT("/cgroup", a_child_that_leaves_at_once_is_sampled_and_told_of, variant,
                       scene);
    else if (g_str_equal(scene->name, "namespaces"))
        BC_ADD_VARIANT("/cgroup", a_member_in_namespaces_has_names_and_both_pids, variant, scene);
    else if (g_str_equal(scene->name, "interrupted"))
        BC_ADD_VARIANT("/cgroup", ctrl_c_gives_a_whole_report_and_spares_the_members, variant,
                       scene);
    else if (g_str_equal(scene->name, "within"))
        BC_ADD_VARIANT("/cgroup/from-within", ctrl_c_gives_a_whole_report_and_spares_the_members,
                       variant, scene);
    else if (g_str_equal(scene->name, "blinkered"))
        BC_ADD_VARIANT("/cgroup", a_member_outside_our_pid_namespace_is_told_of, variant, scene);
    else if (g_str_equal(scene->name, "empty"))
        BC_ADD_VARIANT("/cgroup", an_empty_cgroup_is_waited_on, variant, scene);
    else if (g_str_equal(scene->name, "unprivileged"))
        BC_ADD_VARIANT("/cgroup", a_user_records_their_own_for_a_time, variant, scene);
    else if (g_str_equal(scene->name, "newcomers"))
        BC_ADD_VARIANT("/cgroup", residents_and_their_children_stay_out, variant, scene);
    else if (g_str_equal(scene->name, "later"))
        BC_ADD_VARIANT("/cgroup", a_cgroup_is_added_while_recording, variant, scene);
    else
        BC_ADD_VARIANT("/cgroup", a_wrong_path_is_told_what_is_there, variant, scene);
}

/* There is no static add-cgroup. */
static bool can_play(const Scene *scene)
{
    return !(bc_stage_is_arm64(&stage) && is_one_of(scene->name, "newcomers|later")) &&
           !(is_one_of(stage.guest, "jetpack-5") && is_one_of(scene->backend, "bpf|pair"));
}

static bool is_chosen(const Scene *scene, bool is_full)
{
    const char *chosen = g_getenv("BC_LAB_SCENES");
    g_autofree char *words = g_strjoin(" ", scene->name, scene->layout, scene->backend, NULL);
    return chosen ? bc_matches(words, chosen) : is_full || scene->is_brief;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        g_printerr("usage: %s GUEST CPUS [--full] [GLib's options]\n", argv[0]);
        return 2;
    }
    stage.guest = argv[1];
    stage.cpus = (int)g_ascii_strtoll(argv[2], NULL, 10);
    script = g_string_new(". ./scenes.sh\n");
    const bool is_full = g_strv_contains((const char *const *)argv, "--full");
    bc_sandbox_init(&argc, &argv, bc_stage_obstacle(&stage));
    for (const Scene *scene = scenes; scene < scenes + G_N_ELEMENTS(scenes); scene++)
        if (is_chosen(scene, is_full) && can_play(scene))
            add_scene(scene);
    return g_test_run();
}
