/* A cgroup limited to 20 ms in each 100, against its own cpu.stat. One boot plays all the scenes
 * of quota-scenes.sh that are named as arguments, after the guest and its number of CPUs. */
#include "tests/integration/fixture/process.h"
#include "tests/integration/fixture/results.h"
#include "tests/integration/fixture/sandbox.h"
#include "tests/lab/cgroup/stage.h"

#include <string.h>

#define MS 1e6

static BcStage stage = {"quota"};
static GString *script;
static const char *folder;

/* 0 where there is no such file. */
static double counted_ms(const char *scene, const char *suffix)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", folder, scene, suffix);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    const char *line = strstr(text, "\nthrottled_");
    g_assert_nonnull(line);
    const double value = g_ascii_strtod(strchr(line, ' '), NULL);
    return g_str_has_prefix(line, "\nthrottled_usec") ? value / 1000 : value / MS;
}

/* Of the threads with that name, or with NULL of all. */
static double total_ms(JsonObject *stats, const char *name, const char *key)
{
    JsonArray *threads = json_object_get_array_member(stats, "threads");
    int64_t total_ns = 0;
    for (guint i = 0; i < json_array_get_length(threads); i++) {
        JsonObject *thread = json_array_get_object_element(threads, i);
        if (!name || g_str_equal(bc_string(thread, "name"), name))
            total_ns += bc_int(thread, key);
    }
    return (double)total_ns / MS;
}

static double counter_ms(JsonObject *stats, const char *name)
{
    JsonObject *counters = json_object_get_object_member(stats, "counters");
    return (double)json_object_get_int_member_with_default(counters, name, 0) / MS;
}

static void throttled_time_agrees_with_cpu_stat(const void *data)
{
    const char *scene = data;
    folder = bc_stage_play(&stage, BC_TEST_SOURCE "/tests/lab/quota-scenes.sh", script->str);
    bc_run("cp '%s/%s.bpfrep' r.bpfrep", folder, scene);
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    const double running = total_ms(stats, "limited", "running_ns");
    const double runnable = total_ms(stats, "limited", "runnable_ns");
    const double throttled = total_ms(stats, "limited", "throttled_ns");
    const double counted = counted_ms(scene, "stat") - counted_ms(scene, "before");
    const double placed =
        counter_ms(stats, "throttled_ns_counted") - counter_ms(stats, "throttled_ns_unplaced");
    g_test_message("running %.1f, runnable %.1f, throttled %.1f, placed %.1f, cpu.stat %.1f ms",
                   running, runnable, throttled, placed, counted);

    if (strstr(scene, "rival"))
        g_assert_cmpfloat(runnable, >, running / 4);
    if (strstr(scene, "roomy")) {
        g_assert_cmpfloat(counted, ==, 0);
        g_assert_cmpfloat(throttled, ==, 0);
        return;
    }
    /* From inside, the count also has the periods in which the shell starts and ends the work. */
    const bool is_inside = strstr(scene, "inside") || strstr(scene, "below");
    const double slack = counted * (strstr(scene, "user") ? 0.1 : 0.03);
    g_assert_cmpfloat(counted, >, 400);
    g_assert_cmpfloat(total_ms(stats, NULL, "throttled_ns"), >, placed - slack);

    /* Threads that share a CPU are throttled together, and cpu.stat counts that once. */
    g_assert_cmpfloat(strstr(scene, "crowd") ? placed : throttled, <, counted + slack);

    /* A real clock also runs while this machine keeps the guest's CPUs waiting. Timers and readings
     * are then late by any amount, and how much can be told apart depends on the load. */
    if (stage.cpus > 1) {
        g_assert_cmpfloat(throttled, >, counted / 3);
        return;
    }
    g_assert_cmpfloat(throttled, >, counted - slack - (is_inside ? 160 : 0));
    if (!is_inside && !strstr(scene, "crowd"))
        g_assert_cmpfloat_with_epsilon(100 * running / (running + runnable + throttled), 21, 4);
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        g_printerr("usage: %s GUEST CPUS SCENE... [GLib's options]\n", argv[0]);
        return 2;
    }
    stage.guest = argv[1];
    stage.cpus = (int)g_ascii_strtoll(argv[2], NULL, 10);
    script = g_string_new("exec sh quota-scenes.sh");
    bc_sandbox_init(&argc, &argv, bc_stage_obstacle(&stage));
    for (char **scene = argv + 3; *scene; scene++) {
        g_autofree char *path =
            g_strconcat("/quota/throttled-time-agrees-with-cpu-stat/", *scene, NULL);
        bc_sandbox_add_data(path, *scene, throttled_time_agrees_with_cpu_stat);
        g_string_append_printf(script, " %s", *scene);
    }
    return g_test_run();
}
