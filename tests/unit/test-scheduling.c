/* Latencies, groups of waits and the quality of stacks, on reports whose answers are known. */
#include "common/analysis/latency.h"
#include "common/analysis/stack-quality.h"
#include "common/analysis/stalls.h"
#include "tests/unit/fixture.h"

#define US BC_NS_PER_US
#define MS BC_NS_PER_MS

/* A thread with tid 2, which the thread with tid 1 wakes. */
typedef struct {
    Recording recording;
    BcWakerRow waker;
    BcTrack *track;
    int64_t time_ns;
} Scene;

static Scene scene_start(void)
{
    Scene self = {recording_start(-1, NULL)};
    self.waker =
        (BcWakerRow){BC_WAKER_THREAD, recording_add_thread(&self.recording, 1, "waker", 0)};
    self.track = bc_writer_add_track(self.recording.writer,
                                     recording_add_thread(&self.recording, 2, "sleeper", 0));
    return self;
}

/* It then runs for 1 ms. */
static void wait_once(Scene *self, const char *stack, int64_t blocked_ns, int64_t latency_ns)
{
    BcWriter *writer = self->recording.writer;
    bc_writer_set_state(writer, self->track, BC_STATE_SLEEPING, 0);
    bc_writer_set_wait_stack(writer, self->track, recording_add_stack(&self->recording, stack));
    bc_writer_advance(writer, self->time_ns += blocked_ns);
    bc_writer_set_waker(writer, self->track, &self->waker);
    bc_writer_set_state(writer, self->track, BC_STATE_RUNNABLE, 0);
    bc_writer_advance(writer, self->time_ns += latency_ns);
    bc_writer_set_state(writer, self->track, BC_STATE_RUNNING, 0);
    bc_writer_advance(writer, self->time_ns += MS);
}

static BcSelection *scene_finish(Scene *self)
{
    bc_writer_finish(self->recording.writer);
    g_autoptr(GByteArray) file = recording_close(&self->recording);
    g_autoptr(BcReport) report = open_report(file);
    return bc_selection_new(report);
}

static BcLatency latency_in(const BcSelection *selection)
{
    g_autofree BcLatency *latencies = bc_latency_measure(selection, NULL);
    return latencies[find_thread(bc_selection_report(selection), 2)];
}

/* 1 to 1,000 µs once each, shuffled. */
static void test_latency(void)
{
    Scene scene = scene_start();
    int64_t worst_start_ns = 0;
    for (int i = 0; i < 1000; i++) {
        const int64_t latency_ns = (i * 7 % 1000 + 1) * US;
        worst_start_ns = latency_ns == 1000 * US ? scene.time_ns + MS : worst_start_ns;
        wait_once(&scene, "main", MS, latency_ns);
    }
    g_autoptr(BcSelection) selection = scene_finish(&scene);
    const BcLatency latency = latency_in(selection);
    g_assert_cmpuint(latency.count, ==, 1000);
    g_assert_cmpint(latency.mean_ns, ==, 500500);
    g_assert_cmpint(latency.p99_ns, >=, 990 * US);
    g_assert_cmpint(latency.p99_ns, <, 1000 * US);
    g_assert_cmpint(latency.worst.start_ns, ==, worst_start_ns);
    g_assert_cmpint(bc_span_length_ns(latency.worst), ==, 1000 * US);
}

static void test_percentile_rank(void)
{
    for (int outliers = 2; outliers <= 3; outliers++) {
        Scene scene = scene_start();
        for (int i = 0; i < 200; i++)
            wait_once(&scene, "main", MS, i < outliers ? 9 * MS : 5 * US);
        g_autoptr(BcSelection) selection = scene_finish(&scene);
        g_assert_cmpint(latency_in(selection).p99_ns, ==, outliers == 2 ? 5 * US : 9 * MS);
    }
}

/* Wake-ups at 10, 26 and 44 ms. */
static void test_latency_in_range(void)
{
    Scene scene = scene_start();
    for (int i = 0; i < 3; i++)
        wait_once(&scene, "main", 10 * MS, (5 + 2 * i) * MS);
    g_autoptr(BcSelection) selection = scene_finish(&scene);
    bc_selection_set_range(selection, (BcSpan){12 * MS, 27 * MS});
    g_assert_cmpuint(latency_in(selection).count, ==, 1);
    g_assert_cmpint(latency_in(selection).mean_ns, ==, 7 * MS);
    bc_selection_set_range(selection, (BcSpan){27 * MS, 43 * MS});
    g_assert_cmpuint(latency_in(selection).count, ==, 0);
}

static void test_latency_without_wake_ups(void)
{
    Scene scene = scene_start();
    bc_catalog_set_check(scene.recording.catalog, &(BcCheckRow){"wakers", false, "no tracefs", ""});
    wait_once(&scene, "main", MS, 0);
    g_autoptr(BcSelection) selection = scene_finish(&scene);
    g_assert_false(bc_latency_is_recorded(bc_selection_report(selection)));
    g_assert_cmpuint(latency_in(selection).count, ==, 0);
}

/* One wait of 2 s, then others of 1 ms. */
static BcWaitKind leading_kind(const char *stack, const char *waker_stack, int n_waits)
{
    Scene scene = scene_start();
    scene.waker.stack = recording_add_stack(&scene.recording, waker_stack);
    for (int i = 0; i < n_waits; i++)
        wait_once(&scene, stack, i ? MS : 2000 * MS, 0);
    g_autoptr(BcSelection) selection = scene_finish(&scene);
    BcWaitTotals totals;
    g_autoptr(GArray) groups = bc_stalls_group_waits(selection, &totals, NULL);
    return g_array_index(groups, BcWaitGroup, 0).kind;
}

static void test_joins(void)
{
    g_assert_cmpint(leading_kind("main;take", "run", 4), ==, BC_WAIT_UNUSUAL);
    g_assert_cmpint(leading_kind("main;__pthread_clockjoin_ex", "run", 4), ==, BC_WAIT_ON_EXIT);
    g_assert_cmpint(leading_kind("main;kernel_wait4_[k]", "run", 4), ==, BC_WAIT_ON_EXIT);
    g_assert_cmpint(leading_kind("main;take", "run;do_exit_[k]", 4), ==, BC_WAIT_ON_EXIT);
    g_assert_cmpint(leading_kind("main;pthread_join", "run", 100), ==, BC_WAIT_UNUSUAL);
}

/* Waits of 30 ms, then a longer one. */
static bool last_is_a_stall(int n_waits, int64_t last_ns)
{
    Scene scene = scene_start();
    for (int i = 1; i <= n_waits; i++)
        wait_once(&scene, "main;pthread_cond_wait", i < n_waits ? 30 * MS : last_ns, 0);
    g_autoptr(BcSelection) selection = scene_finish(&scene);
    BcWaitTotals totals;
    g_autoptr(GArray) groups = bc_stalls_group_waits(selection, &totals, NULL);
    return bc_wait_kind_is_stall(g_array_index(groups, BcWaitGroup, 0).kind);
}

static void test_few_waits(void)
{
    g_assert_false(last_is_a_stall(2, 440 * MS));
    g_assert_false(last_is_a_stall(7, 440 * MS));
    g_assert_true(last_is_a_stall(8, 440 * MS));
    g_assert_true(last_is_a_stall(2, 3000 * MS));
}

static void test_group_keeps_longest(void)
{
    Scene scene = scene_start();
    for (int i = 0; i < 250; i++)
        wait_once(&scene, "main;pthread_mutex_lock", (i * 7 % 250 + 1) * US, 0);
    g_autoptr(BcSelection) selection = scene_finish(&scene);
    BcWaitTotals totals;
    g_autoptr(GArray) groups = bc_stalls_group_waits(selection, &totals, NULL);
    const BcWaitGroup *group = &g_array_index(groups, BcWaitGroup, 0);
    g_assert_cmpuint(group->totals.count, ==, 250);
    g_assert_cmpuint(group->waits->len, ==, 100);
    for (int i = 0; i < 100; i++)
        g_assert_cmpint(bc_span_length_ns(g_array_index(group->waits, BcWait, i).span), ==,
                        (250 - i) * US);
}

#define CROWDED_STACKS 20100 /* so many that only stalls keep single waits */

static GArray *group_waits(const BcSelection *selection)
{
    BcWaitTotals totals;
    return bc_stalls_group_waits(selection, &totals, NULL);
}

static void collect_wait(const BcWait *wait, void *waits)
{
    g_array_append_vals(waits, wait, 1);
}

static int by_whole_length(const void *a, const void *b)
{
    const int64_t left = ((const BcWait *)a)->whole_ns, right = ((const BcWait *)b)->whole_ns;
    return (left > right) - (left < right);
}

static int as_listed(const void *a, const void *b)
{
    const BcSpan left = ((const BcWait *)a)->span, right = ((const BcWait *)b)->span;
    const int64_t more_ns =
        bc_span_length_ns(right) - bc_span_length_ns(left) ?: left.start_ns - right.start_ns;
    return (more_ns > 0) - (more_ns < 0);
}

/* Works the group out again from a plain list of the selection's waits. */
static void check_group(const BcWaitGroup *group, const GArray *all, size_t n_kept)
{
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(BcWait));
    for (size_t i = 0; i < all->len; i++)
        if (g_array_index(all, BcWait, i).stack == group->longest.stack)
            collect_wait(&g_array_index(all, BcWait, i), waits);
    g_array_sort(waits, by_whole_length);
    int64_t usual_ns = 1;
    while (usual_ns <= g_array_index(waits, BcWait, (waits->len - 1) / 2).whole_ns)
        usual_ns *= 2;
    g_assert_cmpint(group->usual_ns, ==, usual_ns);

    g_array_sort(waits, as_listed);
    BcWaitTotals totals = {0};
    for (size_t i = 0; i < waits->len; i++) {
        const BcWait *wait = &g_array_index(waits, BcWait, i);
        if ((wait->whole_ns >= MAX(8 * usual_ns, MS)) != (group->kind == BC_WAIT_UNUSUAL))
            continue;
        if (!totals.count)
            g_assert_true(bc_span_equal(group->longest.span, wait->span));
        else if (totals.count < n_kept)
            g_assert_true(
                bc_span_equal(g_array_index(group->waits, BcWait, totals.count).span, wait->span));
        bc_wait_totals_add(&totals, wait);
    }
    g_assert_cmpuint(group->totals.count, ==, totals.count);
    g_assert_cmpint(group->totals.blocked_ns, ==, totals.blocked_ns);
    g_assert_cmpuint(group->waits ? group->waits->len : 1, ==, MIN(totals.count, n_kept));
}

/* Lengths from 2 µs to 0.4 s, many of them equal. The range starts and ends inside long waits. */
static void test_groups_equal_a_plain_list(const void *is_crowded)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Scene scene = scene_start();
    wait_once(&scene, "main;take", 900 * MS, 0);
    for (int i = 0; i < 3000; i++) {
        const int64_t ns = g_rand_int_range(random, 2, 4) * US
                           << g_rand_int_range(random, 0, i % 2 ? 18 : 12);
        wait_once(&scene, i % 2 ? "main;take" : "main;read", ns, 0);
        for (int j = 0; is_crowded && i == 1500 && j < CROWDED_STACKS; j++) {
            g_autofree char *path = g_strdup_printf("main;f%d;g%d", j / 150, j % 150);
            wait_once(&scene, path, US, 0);
        }
    }
    wait_once(&scene, "main;take", 900 * MS, 0);
    g_autoptr(BcSelection) selection = scene_finish(&scene);
    bc_selection_set_range(selection, (BcSpan){899 * MS, scene.time_ns - 500 * MS});

    g_autoptr(GArray) all = g_array_new(false, false, sizeof(BcWait));
    bc_waits_visit(selection, collect_wait, all, NULL);
    g_autoptr(GArray) groups = group_waits(selection);
    g_assert_cmpuint(groups->len, ==, 4 + (is_crowded ? CROWDED_STACKS : 0));
    for (size_t i = 0; i < 4; i++) {
        const BcWaitGroup *group = &g_array_index(groups, BcWaitGroup, i);
        g_assert_cmpint(group->kind, ==, i < 2 ? BC_WAIT_UNUSUAL : BC_WAIT_ROUTINE);
        check_group(group, all, !is_crowded ? 100 : i < 2 ? 10 : 1);
    }
}

static void add_samples(Scene *self, uint32_t stack, int count)
{
    for (int i = 0; i < count; i++) {
        bc_writer_add_sample(self->recording.writer, self->track, 0, stack);
        bc_writer_advance(self->recording.writer, self->time_ns += MS);
    }
}

static void assert_faults(const GArray *faults, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < faults->len; i++) {
        const BcStackFault *fault = &g_array_index(faults, BcStackFault, i);
        g_string_append_printf(text, "%s/%u=%d ", fault->module, fault->end, (int)fault->samples);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_stack_quality(void)
{
    Scene scene = scene_start();
    BcCatalog *catalog = scene.recording.catalog;
    const BcFrame leaf_first[] = {{MODULE_PROGRAM, 16}, {MODULE_LIBRARY, 32}, {MODULE_LIBRARY, 48}};
    bc_writer_set_state(scene.recording.writer, scene.track, BC_STATE_RUNNING, 0);
    add_samples(&scene, recording_add_stack(&scene.recording, "main;work"), 10);
    add_samples(&scene, bc_catalog_add_stack(catalog, leaf_first, 3, BC_STACK_END_NO_RULE), 4);
    add_samples(&scene, bc_catalog_add_stack(catalog, leaf_first, 1, BC_STACK_END_ROOT), 3);
    g_autoptr(BcSelection) selection = scene_finish(&scene);
    g_autoptr(BcStackQuality) quality = bc_stack_quality_new(selection, NULL);
    g_assert_cmpuint(quality->samples, ==, 17);
    g_assert_cmpuint(quality->whole, ==, 13);
    g_assert_cmpuint(quality->named, ==, 10);
    assert_faults(quality->cut, "libx.so/4=4 ");
    assert_faults(quality->unnamed, "app/0=7 libx.so/0=4 ");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/latency/has-count-mean-percentile-and-worst", test_latency);
    g_test_add_func("/latency/percentile-is-the-nearest-rank", test_percentile_rank);
    g_test_add_func("/latency/counts-whole-where-the-wake-up-is-in-range", test_latency_in_range);
    g_test_add_func("/latency/is-unknown-without-wake-ups", test_latency_without_wake_ups);
    g_test_add_func("/stalls/joining-is-idle-unless-it-is-a-habit", test_joins);
    g_test_add_func("/stalls/among-few-waits-only-a-far-longer-one-is-a-stall", test_few_waits);
    g_test_add_func("/stalls/a-group-keeps-its-longest-waits", test_group_keeps_longest);
    g_test_add_data_func("/stalls/groups-equal-a-plain-list", NULL, test_groups_equal_a_plain_list);
    g_test_add_data_func("/stalls/groups-equal-a-plain-list-among-thousands", "crowded",
                         test_groups_equal_a_plain_list);
    g_test_add_func("/stack-quality/blames-each-module-once-a-sample", test_stack_quality);
    return g_test_run();
}
