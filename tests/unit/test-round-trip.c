/* What is written is read back: random stories against their own slow answers. */
#include "common/analysis/call-tree.h"
#include "common/analysis/meanwhile.h"
#include "common/model/timeline.h"
#include "tests/unit/story.h"

#include <unistd.h>

#define N_SEEDS 30
#define N_STEPS 1500
#define N_QUESTIONS 12
#define N_COLUMNS 23

typedef void (*Check)(Story *story, BcReport *report);

static void for_each_story(const void *check)
{
    for (uint32_t seed = 1; seed <= N_SEEDS; seed++) {
        g_test_message("seed %u", seed);
        g_autoptr(Story) story = story_new(seed, N_STEPS, -1);
        g_autoptr(BcReport) report = open_report(story->file);
        g_assert_true(bc_report_info(report)->complete);
        g_assert_cmpint(bc_report_info(report)->span.end_ns, ==, story->end_ns);
        g_assert_cmpuint(bc_report_info(report)->samples, ==, story->samples->len);
        for (size_t i = 0; i < N_QUESTIONS; i++)
            ((Check)check)(story, report);
        g_assert_null(bc_report_late_notice(report));
    }
}

static void check_times(Story *story, BcReport *report)
{
    story_check_times(story, report, (BcSpan){0, story->end_ns});
    story_check_times(story, report, story_pick_range(story));
}

static BcSpan column_span(BcColumns columns, uint32_t i)
{
    return (BcSpan){bc_columns_edge_ns(columns, i), bc_columns_edge_ns(columns, i + 1)};
}

static void check_cpu_column(const Story *story, uint32_t cpu, BcSpan span, BcCpuColumn column)
{
    BcCpuColumn expected = {0};
    bool thread_ran = false;
    for (size_t i = 0; i < story->stays->len; i++) {
        const StoryStay *stay = &g_array_index(story->stays, StoryStay, i);
        const int64_t inside_ns = bc_span_length_ns(bc_span_clip(stay->span, span));
        if (stay->state == BC_STATE_RUNNING && stay->cpu == cpu && inside_ns) {
            expected.busy_ns += inside_ns;
            thread_ran |= stay->thread == column.thread;
        }
    }
    for (size_t i = 0; i < story->samples->len; i++) {
        const StorySample *sample = &g_array_index(story->samples, StorySample, i);
        expected.samples += sample->cpu == cpu && bc_span_contains(span, sample->time_ns);
    }
    g_assert_cmpint(column.busy_ns, ==, expected.busy_ns);
    g_assert_cmpuint(column.samples, ==, expected.samples);
    g_assert_true(expected.busy_ns ? thread_ran : column.thread == BC_NO_INDEX);
}

static void check_columns(Story *story, BcReport *report)
{
    const BcColumns finest = {{0, story->end_ns}, story->end_ns};
    bc_timeline_load(report, finest, NULL);
    g_assert_false(bc_timeline_wants_load(report, finest));

    BcColumns columns = {story_pick_range(story), N_COLUMNS};
    if (g_rand_boolean(story->random))
        columns.span = (BcSpan){columns.span.start_ns - story->end_ns / 2, 2 * columns.span.end_ns};
    const uint32_t row = g_rand_int_range(story->random, 0, STORY_CPUS);
    BcThreadColumn thread[N_COLUMNS], process[N_COLUMNS];
    BcCpuColumn cpu[N_COLUMNS];
    bc_timeline_thread(report, 2 * row, columns, thread);
    bc_timeline_process(report, row, columns, process);
    bc_timeline_cpu(report, row, columns, cpu);
    for (uint32_t i = 0; i < N_COLUMNS; i++) {
        const BcThreadTimes first = story_times(story, 2 * row, column_span(columns, i));
        const BcThreadTimes second = story_times(story, 2 * row + 1, column_span(columns, i));
        for (size_t state = 0; state < BC_N_STATES; state++) {
            g_assert_cmpint(thread[i].state_ns[state], ==, first.state_ns[state]);
            g_assert_cmpint(process[i].state_ns[state], ==,
                            first.state_ns[state] + second.state_ns[state]);
        }
        g_assert_cmpuint(thread[i].samples, ==, first.samples);
        g_assert_cmpuint(process[i].samples, ==, first.samples + second.samples);
        check_cpu_column(story, row, column_span(columns, i), cpu[i]);
    }
}

static void check_spread_columns(Story *story, BcReport *report)
{
    const BcColumns columns = {{0, story->end_ns}, g_rand_int_range(story->random, 1, 300)};
    const uint32_t thread = g_rand_int_range(story->random, 0, STORY_THREADS);
    g_autofree BcThreadColumn *found = g_new(BcThreadColumn, columns.count);
    bc_timeline_thread(report, thread, columns, found);
    uint64_t samples = 0;
    for (uint32_t i = 0; i < columns.count; i++) {
        const BcThreadTimes expected = story_times(story, thread, column_span(columns, i));
        int64_t sum_ns = 0;
        for (size_t state = 0; state < BC_N_STATES; state++) {
            g_assert_true(found[i].state_ns[state] > 0 || !expected.state_ns[state]);
            sum_ns += found[i].state_ns[state];
        }
        g_assert_cmpint(sum_ns, ==, bc_span_length_ns(column_span(columns, i)));
        samples += found[i].samples;
    }
    g_assert_cmpuint(samples, ==, story_times(story, thread, columns.span).samples);
}

static void check_stays(Story *story, BcReport *report)
{
    const int64_t time_ns = story_pick_time(story);
    uint32_t on_cpu[STORY_CPUS] = {BC_NO_INDEX, BC_NO_INDEX, BC_NO_INDEX};
    BcStay stay;
    for (uint32_t thread = 0; thread < STORY_THREADS; thread++) {
        const StoryStay *expected = story_stay_at(story, thread, time_ns);
        const bool found = bc_timeline_thread_stay(report, thread, time_ns, &stay);
        g_assert_cmpint(found, ==, expected->state != BC_STATE_ABSENT);
        if (!found)
            continue;
        g_assert_cmpint(stay.state, ==, expected->state);
        g_assert_cmpint(stay.span.start_ns, ==, expected->span.start_ns);
        g_assert_cmpint(stay.span.end_ns, ==, expected->span.end_ns);
        g_assert_cmpuint(stay.cpu, ==, expected->cpu);
        if (expected->state == BC_STATE_RUNNING)
            on_cpu[expected->cpu] = thread;
    }
    for (uint32_t cpu = 0; cpu < STORY_CPUS; cpu++)
        g_assert_cmpuint(bc_timeline_cpu_stay(report, cpu, time_ns, &stay) ? stay.thread
                                                                           : BC_NO_INDEX,
                         ==, on_cpu[cpu]);
}

static BcSelection *pick_selection(Story *story, BcReport *report)
{
    BcSelection *selection = bc_selection_new(report);
    if (g_rand_int_range(story->random, 0, 4))
        bc_selection_set_range(selection, story_pick_range(story));
    if (g_rand_boolean(story->random)) {
        bc_selection_add_thread(selection, g_rand_int_range(story->random, 0, STORY_THREADS));
        bc_selection_add_process(selection, g_rand_int_range(story->random, 0, STORY_THREADS / 2));
    }
    return selection;
}

static void add_to(GHashTable *sums, const char *key, int64_t amount)
{
    const ssize_t sum = (ssize_t)g_hash_table_lookup(sums, key) + amount;
    if (sum)
        g_hash_table_insert(sums, g_strdup(key), (void *)sum);
    else
        g_hash_table_remove(sums, key);
}

static void take_node(const BcReport *report, const BcCallNode *nodes, uint32_t index,
                      const char *path, GHashTable *left)
{
    size_t count;
    const BcFunction *functions = bc_report_functions(report, &count);
    uint64_t total = nodes[index].self;
    for (uint32_t i = 0; i < nodes[index].n_children; i++) {
        const uint32_t child = nodes[index].first_child + i;
        const BcFunction *function = &functions[nodes[child].function];
        g_autofree char *longer =
            g_strconcat(path, index ? ";" : "", function->name,
                        function->kind == BC_MODULE_KERNEL ? "_[k]" : "", NULL);
        g_assert_cmpuint(nodes[child].parent, ==, index);
        g_assert_true(!i || nodes[child - 1].total >= nodes[child].total);
        for (uint32_t other = nodes[index].first_child; other < child; other++)
            g_assert_cmpuint(nodes[other].function, !=, nodes[child].function);
        take_node(report, nodes, child, longer, left);
        total += nodes[child].total;
    }
    g_assert_cmpuint(nodes[index].total, ==, total);
    add_to(left, path, -(int64_t)nodes[index].self);
}

static void check_call_tree(Story *story, BcReport *report)
{
    g_autoptr(BcSelection) selection = pick_selection(story, report);
    g_autoptr(GHashTable) left = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < story->samples->len; i++) {
        const StorySample *sample = &g_array_index(story->samples, StorySample, i);
        if (bc_selection_has_thread(selection, sample->thread) &&
            bc_span_contains(bc_selection_range(selection), sample->time_ns))
            add_to(left, sample->stack, 1);
    }
    g_autoptr(BcCallTree) tree = bc_call_tree_new(selection, NULL);
    size_t count;
    take_node(report, bc_call_tree_nodes(tree, &count), 0, "", left);
    g_assert_cmpuint(g_hash_table_size(left), ==, 0);
}

static int64_t latency_after(const Story *story, const StoryStay *wait)
{
    const StoryStay *end = &g_array_index(story->stays, StoryStay, 0) + story->stays->len;
    for (const StoryStay *stay = wait + 1; stay < end; stay++) {
        if (stay->thread != wait->thread || bc_state_is_ready(stay->state))
            continue;
        return stay->state == BC_STATE_RUNNING ? stay->span.start_ns - wait->span.end_ns
                                               : BC_NOT_YET;
    }
    return BC_NOT_YET;
}

static void check_wait(const Story *story, const BcReport *report, const BcWait *wait, BcSpan range)
{
    const StoryStay *expected = story_stay_at(story, wait->thread, wait->span.start_ns);
    g_autofree char *stack = stack_text(report, wait->stack);
    g_autofree char *waker_stack = stack_text(report, wait->waker.stack);
    g_assert_true(bc_span_equal(wait->span, bc_span_clip(expected->span, range)));
    g_assert_cmpint(wait->whole_ns, ==, bc_span_length_ns(expected->span));
    g_assert_cmpint(wait->state, ==, expected->state);
    g_assert_cmpint(wait->ended, ==, bc_state_is_awake(expected->next_state));
    g_assert_cmpint(wait->latency_ns, ==, latency_after(story, expected));
    g_assert_cmpstr(stack, ==, expected->stack);
    g_assert_cmpint(wait->waker.kind, ==, expected->waker_kind);
    g_assert_cmpuint(wait->waker.thread, ==,
                     expected->waker_kind == BC_WAKER_THREAD ? expected->waker : BC_NO_INDEX);
    g_assert_cmpstr(waker_stack, ==, expected->waker_stack);
}

static void check_waits(Story *story, BcReport *report)
{
    g_autoptr(BcSelection) selection = pick_selection(story, report);
    const BcSpan range = bc_selection_range(selection);
    BcWaitTotals expected = {0};
    for (size_t i = 0; i < story->stays->len; i++) {
        const StoryStay *stay = &g_array_index(story->stays, StoryStay, i);
        const int64_t inside_ns = bc_span_length_ns(bc_span_clip(stay->span, range));
        if (bc_state_is_blocked(stay->state) && inside_ns &&
            bc_selection_has_thread(selection, stay->thread))
            expected = (BcWaitTotals){expected.count + 1, expected.without_stack + !*stay->stack,
                                      expected.blocked_ns + inside_ns};
    }

    BcWaitTotals totals;
    g_autoptr(GArray) all = bc_waits_longest(selection, SIZE_MAX, &totals, NULL);
    g_autoptr(GArray) few = bc_waits_longest(selection, 3, &totals, NULL);
    g_assert_cmpmem(&totals, sizeof totals, &expected, sizeof expected);
    g_assert_cmpuint(all->len, ==, expected.count);
    g_assert_cmpuint(few->len, ==, MIN(3, all->len));
    const BcWait *waits = (const BcWait *)all->data;
    for (size_t i = 0; i < all->len; i++) {
        check_wait(story, report, &waits[i], range);
        g_assert_true(!i ||
                      bc_span_length_ns(waits[i - 1].span) >= bc_span_length_ns(waits[i].span));
        g_assert_true(i >= few->len ||
                      bc_span_equal(g_array_index(few, BcWait, i).span, waits[i].span));
    }
}

/* The waker's time in one stack during the wait. A sample stands for 1 ms. */
static int64_t activity_ns(const Story *story, const BcWait *wait, const char *stack, bool is_wait)
{
    int64_t sum_ns = 0;
    for (size_t i = 0; is_wait && i < story->stays->len; i++) {
        const StoryStay *stay = &g_array_index(story->stays, StoryStay, i);
        if (stay->thread == wait->waker.thread && bc_state_is_blocked(stay->state) &&
            g_str_equal(stay->stack, stack))
            sum_ns += bc_span_length_ns(bc_span_clip(stay->span, wait->span));
    }
    for (size_t i = 0; !is_wait && i < story->samples->len; i++) {
        const StorySample *sample = &g_array_index(story->samples, StorySample, i);
        if (sample->thread == wait->waker.thread && bc_span_contains(wait->span, sample->time_ns) &&
            g_str_equal(sample->stack, stack))
            sum_ns += BC_NS_PER_MS;
    }
    return MIN(sum_ns, bc_span_length_ns(wait->span));
}

static void check_meanwhile(Story *story, BcReport *report)
{
    g_autoptr(BcSelection) selection = pick_selection(story, report);
    BcWaitTotals totals;
    g_autoptr(GArray) longest = bc_waits_longest(selection, 20, &totals, NULL);
    const BcWait *waits = (const BcWait *)longest->data;
    g_autofree BcMeanwhile *found = bc_meanwhile_find(report, waits, longest->len, NULL);
    for (size_t i = 0; i < longest->len; i++) {
        for (size_t j = 0; j < found[i].count; j++) {
            const BcActivity *activity = &found[i].heaviest[j];
            g_autofree char *stack = stack_text(report, activity->stack);
            g_assert_cmpint(activity->ns, ==,
                            activity_ns(story, &waits[i], stack, activity->is_wait));
            g_assert_true(!j || activity[-1].ns >= activity->ns);
        }
        if (waits[i].waker.kind != BC_WAKER_THREAD)
            continue;
        const StoryStay *first =
            story_stay_at(story, waits[i].waker.thread, waits[i].span.start_ns);
        if (bc_state_is_blocked(first->state))
            g_assert_cmpint(found[i].heaviest[0].ns, >=,
                            activity_ns(story, &waits[i], first->stack, true));
    }
}

static void *tell_into_pipe(void *fd)
{
    story_free(story_new(7, N_STEPS, GPOINTER_TO_INT(fd)));
    return NULL;
}

static void test_pipe_bytes(void)
{
    int ends[2];
    g_assert_cmpint(pipe(ends), ==, 0);
    GThread *teller = g_thread_new(NULL, tell_into_pipe, GINT_TO_POINTER(ends[1]));
    g_autoptr(GByteArray) piped = g_byte_array_new();
    uint8_t block[512];
    for (ssize_t count; (count = read(ends[0], block, sizeof block)) > 0;)
        g_byte_array_append(piped, block, count);
    g_thread_join(teller);
    close(ends[0]);
    g_autoptr(Story) story = story_new(7, N_STEPS, -1);
    g_assert_cmpmem(piped->data, piped->len, story->file->data, story->file->len);
}

typedef struct {
    const Story *story;
    BcReport *report;
} Shared;

static void *sweep(void *data)
{
    const Shared *shared = data;
    const int64_t end_ns = shared->story->end_ns;
    for (int64_t time_ns = 0; time_ns < end_ns; time_ns += end_ns / 100) {
        const BcColumns columns = {{time_ns, time_ns + end_ns / 50}, N_COLUMNS};
        BcThreadColumn painted[N_COLUMNS];
        bc_timeline_load(shared->report, columns, NULL);
        bc_timeline_process(shared->report, 0, columns, painted);
        story_check_times(shared->story, shared->report, (BcSpan){time_ns / 3, time_ns});
    }
    return NULL;
}

static void test_small_shared_cache(void)
{
    g_autoptr(Story) story = story_new(3, 3 * N_STEPS, -1);
    g_auto(TempFile) path = temp_file_new(story->file->data, story->file->len);
    g_autoptr(BcReport) report =
        bc_report_open(path, &(BcReportOptions){.cache_bytes = 40000}, NULL);
    g_assert_false(bc_timeline_wants_load(report, (BcColumns){{0, story->end_ns}, 100000}));
    Shared shared = {story, report};
    GThread *threads[3];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, sweep, &shared);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/round-trip/times-in-any-range-are-exact", check_times, for_each_story);
    g_test_add_data_func("/round-trip/loaded-columns-are-exact", check_columns, for_each_story);
    g_test_add_data_func("/round-trip/spread-columns-hide-no-state", check_spread_columns,
                         for_each_story);
    g_test_add_data_func("/round-trip/stays-reach-across-windows", check_stays, for_each_story);
    g_test_add_data_func("/round-trip/call-tree-holds-every-sample", check_call_tree,
                         for_each_story);
    g_test_add_data_func("/round-trip/waits-keep-their-descriptions", check_waits, for_each_story);
    g_test_add_data_func("/round-trip/meanwhile-is-the-wakers-time", check_meanwhile,
                         for_each_story);
    g_test_add_func("/round-trip/pipe-and-file-get-the-same-bytes", test_pipe_bytes);
    g_test_add_func("/round-trip/threads-share-a-small-cache", test_small_shared_cache);
    return g_test_run();
}
