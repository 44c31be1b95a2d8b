/* A cgroup limited to 20 ms in each 100, against its own cpu.stat. One boot plays all the scenes
 * of quota-scenes.sh that are named as arguments, after the guest and its number of CPUs. */
#include "tests/integration/fixture/process.h"
#include "tests/integration/fixture/results.h"
#include "tests/integration/fixture/sandbox.h"

#include <string.h>

#define LAB BC_TEST_SOURCE "/tests/lab"
#define MS 1e6

static char **arguments;
static char *folder;

static void record_in_guest(void)
{
    g_autofree char *scenes = g_strjoinv(" ", arguments + 2);
    folder = g_dir_make_tmp("bpfcollect-test.XXXXXX", NULL);
    bc_run("cp '" LAB "/quota-scenes.sh' '%s'", folder);
    bc_run("'" LAB "/run' --guest %s --cpus %s --folder '%s' --program bpfcollect --program actor "
           "--program unshare -- sh quota-scenes.sh %s",
           arguments[0], arguments[1], folder, scenes);
}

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

static double limited_ms(JsonObject *stats, const char *key)
{
    JsonArray *threads = json_object_get_array_member(stats, "threads");
    int64_t total_ns = 0;
    for (guint i = 0; i < json_array_get_length(threads); i++) {
        JsonObject *thread = json_array_get_object_element(threads, i);
        total_ns += g_str_equal(bc_string(thread, "name"), "limited") ? bc_int(thread, key) : 0;
    }
    return (double)total_ns / MS;
}

static void throttled_time_agrees_with_cpu_stat(const void *data)
{
    const char *scene = data;
    if (!folder)
        record_in_guest();
    bc_run("cp '%s/%s.bpfrep' r.bpfrep", folder, scene);
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    const double running = limited_ms(stats, "running_ns");
    const double runnable = limited_ms(stats, "runnable_ns");
    const double throttled = limited_ms(stats, "throttled_ns");
    const double counted = counted_ms(scene, "stat") - counted_ms(scene, "before");
    g_test_message("running %.1f, runnable %.1f, throttled %.1f, cpu.stat %.1f ms", running,
                   runnable, throttled, counted);

    if (strstr(scene, "rival"))
        g_assert_cmpfloat(runnable, >, running / 4);
    if (strstr(scene, "roomy")) {
        g_assert_cmpfloat(counted, ==, 0);
        g_assert_cmpfloat(throttled, ==, 0);
        return;
    }
    /* From inside, the count also has the periods in which the shell starts and ends the work. */
    const bool is_inside = strstr(scene, "inside");
    const double slack = counted * (strstr(scene, "user") ? 0.1 : 0.03);
    g_assert_cmpfloat(counted, >, 400);
    g_assert_cmpfloat(throttled, <, counted + slack);
    g_assert_cmpfloat(throttled, >, counted - slack - (is_inside ? 160 : 0));
    if (!is_inside && !strstr(scene, "pair"))
        g_assert_cmpfloat_with_epsilon(100 * running / (running + runnable + throttled), 21, 4);
}

int main(int argc, char **argv)
{
    bc_sandbox_init(&argc, &argv, NULL);
    g_assert_cmpint(argc, >, 3);
    arguments = argv + 1;
    for (char **scene = arguments + 2; *scene; scene++) {
        g_autofree char *path =
            g_strconcat("/quota/throttled-time-agrees-with-cpu-stat/", *scene, NULL);
        bc_sandbox_add_data(path, *scene, throttled_time_agrees_with_cpu_stat);
    }
    const int status = g_test_run();
    if (folder)
        g_spawn_sync(NULL, (char *[]){"rm", "-r", folder, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                     NULL, NULL, NULL, NULL, NULL);
    return status;
}
