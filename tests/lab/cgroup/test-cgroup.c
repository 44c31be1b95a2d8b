/* Recording a cgroup, in a guest that boots once and plays the scenes of scenes.sh.
 *
 *     test-cgroup GUEST [--full] [GLib's options]
 *
 * An x86 guest runs this build's programs, and jetpack-5 the static collector. */
#include "tests/integration/cases/cases.h"
#include "tests/lab/long-run.h"

#define STATIC_FOLDER BC_TEST_SOURCE "/build-static"

typedef struct {
    const char *name, *layout, *backend;
    bool is_brief; /* and so in the default suite */
} Scene;

static const Scene scenes[] = {
    {"members", "v2", "bpf", true}, {"members", "v2", "perf"},   {"members", "v2", "user"},
    {"members", "v2", "pair"},      {"empty", "v2", "bpf"},      {"empty", "v2", "perf"},
    {"newcomers", "v2", "bpf"},     {"newcomers", "v2", "perf"}, {"newcomers", "v2", "user"},
    {"later", "v2", "bpf"},         {"later", "v2", "perf"},     {"mistakes", "v2", "any", true},
    {"unprivileged", "v2", "perf"}, {"members", "v1", "bpf"},    {"members", "v1", "perf", true},
    {"members", "pids", "perf"},    {"newcomers", "v1", "bpf"},  {"newcomers", "v1", "perf"},
    {"later", "v1", "bpf"},         {"later", "v1", "perf"},
};

static const char *guest;
static bool is_jetson;
static GString *script;
static char *folder;

static bool is_one_of(const char *word, const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);
    return bc_matches(word, whole);
}

static void gather_programs(void)
{
    if (!is_jetson) {
        bc_run("env -C '" BC_TEST_BUILD "' cp target/bpfcollect tests/lab/cgroup/add-cgroup "
               "tests/workloads/actor tests/workloads/enter tests/workloads/confine '%s'",
               folder);
        return;
    }
    bc_run("cp '" STATIC_FOLDER "/bpfcollect-arm64' '%s/bpfcollect'", folder);
    for (const char *const *name = (const char *const[]){"actor", "enter", NULL}; *name; name++)
        bc_run("clang --target=aarch64-linux-gnu '--sysroot=" STATIC_FOLDER "/root-arm64' "
               "-fuse-ld=lld -static -D_GNU_SOURCE -pthread '-I" BC_TEST_SOURCE "' "
               "'" BC_TEST_SOURCE "/tests/workloads/%s.c' -o '%s/%s'",
               *name, folder, *name);
}

static void play_scenes(void)
{
    bc_run("rm -rf '%s'", folder);
    bc_file_write("script", script->str);
    bc_run("install -D -t '%s/scenes' script '" BC_TEST_SOURCE "/tests/lab/cgroup/scenes.sh'",
           folder);
    gather_programs();
    g_autoptr(BcProcess) run = bc_process_start(
        "env -C '%s' '" BC_TEST_SOURCE "/tests/lab/run' --guest %s --timeout 900 --folder scenes "
        "--program ./bpfcollect --program ./actor --program ./enter %s -- sh script",
        folder, guest, is_jetson ? "" : "--program ./add-cgroup --program ./confine");
    bc_long_run_finish(run);
}

/* Brings the scene's files to the sandbox. */
static void fetch(const Scene *scene, int status)
{
    static bool has_booted;
    if (!has_booted && !g_getenv("BC_LAB_REUSE"))
        play_scenes();
    has_booted = true;
    bc_run("cp -R '%s/scenes/%s-%s-%s/.' .", folder, scene->name, scene->layout, scene->backend);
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
    g_test_message("%s", pattern);
    g_assert_cmpfloat(bc_samples_matching("r", pattern) * 1000 / hz, >, 0.7 * ms);
    g_assert_cmpfloat(bc_samples_matching("r", pattern) * 1000 / hz, <, 1.4 * ms);
    g_assert_cmpint(bc_int(bc_stats_thread(stats, thread), "running_ns"), >, ms * BC_MS * 9 / 10);
}

static void assert_brief_visits_are_named(const Scene *scene, JsonObject *stats)
{
    if (g_str_equal(scene->backend, "bpf"))
        bc_assert_command(bc_stats_thread(stats, "brief"), "actor name=brief spin=5");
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
    g_assert_false(bc_file_exists("r.bpfrep"));
}

static void add_scene(const Scene *scene)
{
    g_autofree char *variant = g_strconcat(scene->layout, "-", scene->backend, NULL);
    g_string_append_printf(script, "play %s %s %s\n", scene->name, scene->layout, scene->backend);
    if (g_str_equal(scene->name, "members"))
        BC_ADD_VARIANT("/cgroup", members_old_and_new_are_recorded_and_no_others, variant, scene);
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

static const char *why_no_guest(void)
{
    if (is_jetson && !bc_file_exists(STATIC_FOLDER "/bpfcollect-arm64"))
        return "there is no static ARM64 collector: use tests/run, which builds it";
    g_autofree char *qemu =
        g_find_program_in_path(is_jetson ? "qemu-system-aarch64" : "qemu-system-x86_64");
    return qemu ? NULL : "QEMU is not installed: use tests/run, which installs it";
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        g_printerr("usage: %s GUEST [--full] [GLib's options]\n", argv[0]);
        return 2;
    }
    guest = argv[1];
    is_jetson = g_str_equal(guest, "jetpack-5");
    folder = g_build_filename(BC_TEST_BUILD "/tests/lab/cgroup", guest, NULL);
    script = g_string_new(". ./scenes.sh\n");
    const bool is_full = g_strv_contains((const char *const *)argv, "--full");
    bc_sandbox_init(&argc, &argv, why_no_guest());
    for (const Scene *scene = scenes; scene < scenes + G_N_ELEMENTS(scenes); scene++) {
        const bool needs_x86 =
            is_one_of(scene->backend, "bpf|pair") || is_one_of(scene->name, "newcomers|later");
        if ((is_full || scene->is_brief) && !(is_jetson && needs_x86))
            add_scene(scene);
    }
    return g_test_run();
}
