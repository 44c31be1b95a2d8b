/* Weights, filters, trees, callers and matches, on stacks whose sums are known. */
#include "common/analysis/call-matches.h"
#include "common/analysis/call-source.h"
#include "common/analysis/functions.h"
#include "tests/unit/fixture.h"

#define MS BC_NS_PER_MS
#define WHOLE_TREE                                                                  \
    "main 17 (walk 9 (walk 9 (visit 5 (walk 3), walk 4)), work 7 (pthread_lock 6 (" \
    "futex 6 (schedule 1)))), worker 2"

typedef struct {
    BcReport *report;
    BcCallSource *source;
    BcSelection *selection;
    BcRecipe recipe;
} Fixture;

/* Samples in the first 19 ms, then waits of 30 ms with a stack and of 10 ms without. */
static BcReport *record(void)
{
    static const struct {
        const char *stack;
        int samples;
    } bursts[] = {
        {"main", 1},
        {"main;work", 1},
        {"main;work;pthread_lock;futex_[k]", 5},
        {"main;work;pthread_lock;futex_[k];schedule_[k]", 1},
        {"main;walk;walk;walk", 4},
        {"main;walk;walk;visit", 2},
        {"main;walk;walk;visit;walk", 3},
        {"worker_[k]", 2},
    };
    Recording recording = recording_start(-1, NULL);
    BcWriter *writer = recording.writer;
    BcTrack *track = bc_writer_add_track(writer, recording_add_thread(&recording, 1, "app", 0));
    bc_writer_set_state(writer, track, BC_STATE_RUNNING, 0);
    int64_t now_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(bursts); i++) {
        for (int n = 0; n < bursts[i].samples; n++) {
            bc_writer_add_sample(writer, track, 0,
                                 recording_add_stack(&recording, bursts[i].stack));
            bc_writer_advance(writer, now_ns += MS);
        }
    }
    static const int changes_ms[] = {20, 50, 60, 70};
    for (size_t i = 0; i < G_N_ELEMENTS(changes_ms); i++) {
        bc_writer_advance(writer, changes_ms[i] * MS);
        bc_writer_set_state(writer, track, i % 2 ? BC_STATE_RUNNING : BC_STATE_SLEEPING, 0);
        if (i == 0)
            bc_writer_set_wait_stack(writer, track, recording_add_stack(&recording, "main;work"));
    }
    bc_writer_advance(writer, 80 * MS);
    bc_writer_finish(writer);
    g_autoptr(GByteArray) file = recording_close(&recording);
    return open_report(file);
}

static void set_up(Fixture *self, const void *data)
{
    self->report = record();
    self->source = bc_call_source_new(self->report);
    self->selection = bc_selection_new(self->report);
}

static void tear_down(Fixture *self, const void *data)
{
    bc_selection_free(self->selection);
    bc_call_source_unref(self->source);
    bc_report_unref(self->report);
}

static BcCallProfile *weigh(Fixture *self)
{
    return bc_call_source_weigh(self->source, self->selection, &self->recipe, NULL);
}

static uint32_t function_named(Fixture *self, const char *name)
{
    uint32_t function = 0;
    while (!g_str_equal(bc_call_function(self->report, function)->name, name))
        g_assert_cmpuint(++function, <, bc_call_function_count(self->report));
    return function;
}

/* Times are in milliseconds, and a slash comes before the waiting part of both. */
static void append_children(GString *text, BcCallTree *tree, uint32_t node)
{
    const BcCallProfile *profile = bc_call_tree_profile(tree);
    const uint64_t unit = profile->measure == BC_MEASURE_CPU ? 1 : MS;
    const BcCallNode parent = bc_call_tree_open(tree, node);
    for (uint32_t i = 0; i < parent.n_children; i++) {
        const BcCallNode child = bc_call_tree_node(tree, parent.first_child + i);
        g_string_append_printf(text, "%s%s %d", i ? ", " : "",
                               bc_call_function(profile->report, child.function)->name,
                               (int)(child.total / unit));
        if (profile->measure == BC_MEASURE_BOTH && child.waiting_ns)
            g_string_append_printf(text, "/%d", (int)(child.waiting_ns / unit));
        if (child.has_children) {
            append_children(g_string_append(text, " ("), tree, parent.first_child + i);
            g_string_append_c(text, ')');
        }
    }
}

/* Takes `tree`. */
static void assert_tree(BcCallTree *tree, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_children(text, tree, BC_CALL_ROOT);
    bc_call_tree_free(tree);
    g_assert_cmpstr(text->str, ==, expected);
}

static void assert_top_down(Fixture *self, const char *expected)
{
    g_autoptr(BcCallProfile) profile = weigh(self);
    assert_tree(bc_call_tree_new_top_down(profile), expected);
}

/* Takes `weights`. */
static void assert_list(BcCallProfile *profile, GArray *weights, const char *expected)
{
    assert_tree(bc_call_tree_new_flat(profile, (BcCallNode *)weights->data, weights->len),
                expected);
    g_array_unref(weights);
}

static void add_filter(Fixture *self, BcFilterKind kind, const char *name)
{
    g_assert_true(
        bc_recipe_add(&self->recipe, (BcFilter){kind, name ? function_named(self, name) : 0}));
}

static void test_measures(Fixture *self, const void *data)
{
    assert_top_down(self, WHOLE_TREE);
    self->recipe.measure = BC_MEASURE_WAITING;
    assert_top_down(self, "main 30 (work 30), [no stack] 10");

    self->recipe.measure = BC_MEASURE_BOTH;
    bc_selection_set_range(self->selection, (BcSpan){17 * MS, 65 * MS});
    assert_top_down(self, "main 30/30 (work 30/30), [no stack] 5/5, worker 2");
    bc_selection_set_range(self->selection, (BcSpan){0, 25 * MS});
    add_filter(self, BC_FILTER_FOCUS_FUNCTION, "work");
    assert_top_down(self, "work 12/5 (pthread_lock 6 (futex 6 (schedule 1)))");
}

static void test_filters(Fixture *self, const void *data)
{
    static const struct {
        BcFilterKind kind;
        const char *name;
        const char *tree;
    } cases[] = {
        {BC_FILTER_FOCUS_FUNCTION, "walk", "walk 9 (walk 9 (visit 5 (walk 3), walk 4))"},
        {BC_FILTER_FOCUS_MODULE, "pthread_lock", "pthread_lock 6 (futex 6 (schedule 1))"},
        {BC_FILTER_FOCUS_KERNEL, NULL, "futex 6 (schedule 1), worker 2"},
        {BC_FILTER_HIDE_FUNCTION, "walk",
         "main 17 (work 7 (pthread_lock 6 (futex 6 (schedule 1))), visit 5), worker 2"},
        {BC_FILTER_HIDE_MODULE, "visit",
         "[hidden] 11, pthread_lock 6 (futex 6 (schedule 1)), worker 2"},
        {BC_FILTER_HIDE_KERNEL, NULL,
         "main 17 (walk 9 (walk 9 (visit 5 (walk 3), walk 4)), work 7 (pthread_lock 6)), [hidden] "
         "2"},
        {BC_FILTER_COLLAPSE_RECURSION, NULL,
         "main 17 (walk 9 (visit 5 (walk 3)), work 7 (pthread_lock 6 (futex 6 (schedule 1)))), "
         "worker 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        add_filter(self, cases[i].kind, cases[i].name);
        assert_top_down(self, cases[i].tree);
        bc_recipe_remove(&self->recipe, 0);
    }
    assert_top_down(self, WHOLE_TREE);
}

static void test_order_of_filters(Fixture *self, const void *data)
{
    add_filter(self, BC_FILTER_FOCUS_FUNCTION, "walk");
    add_filter(self, BC_FILTER_COLLAPSE_RECURSION, NULL);
    add_filter(self, BC_FILTER_HIDE_FUNCTION, "visit");
    assert_top_down(self, "walk 9 (walk 3)");
    bc_recipe_remove(&self->recipe, 1);
    add_filter(self, BC_FILTER_COLLAPSE_RECURSION, NULL);
    assert_top_down(self, "walk 9");
    g_assert_false(bc_recipe_add(&self->recipe, (BcFilter){BC_FILTER_COLLAPSE_RECURSION}));

    add_filter(self, BC_FILTER_FOCUS_KERNEL, NULL);
    assert_top_down(self, "");
    g_autoptr(BcCallProfile) profile = weigh(self);
    g_assert_cmpuint(profile->unfiltered, ==, 19);
    assert_tree(bc_call_tree_new_bottom_up(profile), "");
}

static void test_bottom_up(Fixture *self, const void *data)
{
    g_autoptr(BcCallProfile) profile = weigh(self);
    assert_tree(bc_call_tree_new_bottom_up(profile),
                "walk 7 (walk 4 (walk 4 (main 4)), visit 3 (walk 3 (walk 3 (main 3)))), "
                "futex 5 (pthread_lock 5 (work 5 (main 5))), visit 2 (walk 2 (walk 2 (main 2))), "
                "worker 2, main 1, schedule 1 (futex 1 (pthread_lock 1 (work 1 (main 1)))), "
                "work 1 (main 1)");
}

static void test_functions(Fixture *self, const void *data)
{
    g_autoptr(BcCallProfile) profile = weigh(self);
    assert_list(profile, bc_functions_list(profile),
                "walk 9, futex 6, visit 5, worker 2, main 17, work 7, schedule 1, pthread_lock 6");
    GArray *by_name = bc_functions_list(profile);
    bc_functions_sort(by_name, self->report, BC_ORDER_NAME, true);
    assert_list(profile, by_name,
                "worker 2, work 7, walk 9, visit 5, schedule 1, pthread_lock 6, main 17, futex 6");

    GArray *callers, *callees;
    bc_functions_find_neighbours(profile, function_named(self, "walk"), &callers, &callees);
    assert_list(profile, callers, "main 9, walk 9, visit 3");
    assert_list(profile, callees, "walk 9, visit 5");
}

static void test_matches(Fixture *self, const void *data)
{
    static const struct {
        const char *text;
        size_t functions;
        uint64_t samples;
    } cases[] = {{"WALK", 1, 9}, {"work", 2, 9}, {"libx", 1, 6}, {"w.lk", 0, 0}, {"É", 0, 0}};
    g_autoptr(BcCallProfile) profile = weigh(self);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(BcMatches) matches = bc_matches_new(self->report, cases[i].text);
        g_assert_cmpuint(bc_matches_count_functions(matches), ==, cases[i].functions);
        g_assert_cmpuint(bc_call_profile_weigh_matches(profile, matches), ==, cases[i].samples);

        uint64_t by_stack = 0;
        for (uint32_t stack = 0; stack < profile->paths->n_stacks; stack++) {
            g_autofree char *text = stack_text(self->report, stack);
            by_stack += bc_matches_has_stack(matches, stack);
            if (i == 0)
                g_assert_cmpint(bc_matches_has_stack(matches, stack), ==,
                                strstr(text, "walk") != NULL);
        }
        g_assert_cmpint(by_stack > 0, ==, cases[i].samples > 0);
    }
    g_autoptr(BcMatches) accented = bc_matches_new(self->report, "É");
    g_assert_true(bc_matches_has_name(accented, "café"));
}

static void test_finding(Fixture *self, const void *data)
{
    g_autoptr(BcCallProfile) profile = weigh(self);
    g_autoptr(BcMatches) walks = bc_matches_new(self->report, "walk");
    g_autoptr(GArray) paths = bc_call_profile_list_matches(profile, walks, false, 3);
    g_autoptr(BcCallTree) down = bc_call_tree_new_top_down(profile);
    static const uint64_t totals[] = {9, 9, 4};
    g_assert_cmpuint(paths->len, ==, 3);
    for (uint32_t i = 0; i < paths->len; i++) {
        const uint32_t node = bc_call_tree_find_path(down, g_array_index(paths, uint32_t, i));
        g_autoptr(GArray) trail = bc_call_tree_trail(down, node);
        g_assert_cmpuint(trail->len, ==, i + 2);
        g_assert_cmpuint(bc_call_tree_node(down, node).total, ==, totals[i]);
    }

    /* It has no samples of its own, so bottom-up it is only under its callee. */
    g_autoptr(BcMatches) locks = bc_matches_new(self->report, "pthread_lock");
    g_autoptr(GArray) lock = bc_call_profile_list_matches(profile, locks, true, 10);
    g_autoptr(BcCallTree) up = bc_call_tree_new_bottom_up(profile);
    const BcCallNode found =
        bc_call_tree_node(up, bc_call_tree_find_path(up, g_array_index(lock, uint32_t, 0)));
    g_assert_cmpuint(found.function, ==, function_named(self, "pthread_lock"));
    g_assert_cmpuint(bc_call_tree_node(up, found.parent).function, ==,
                     function_named(self, "futex"));
}

static void test_reuse(Fixture *self, const void *data)
{
    BcProgress cancelled = {.cancelled = 1};
    g_assert_null(bc_call_source_weigh(self->source, self->selection, &self->recipe, &cancelled));
    g_assert_null(bc_call_paths_new(self->report, &cancelled));

    g_autoptr(BcCallProfile) first = weigh(self);
    g_autoptr(BcCallProfile) again = weigh(self);
    g_assert_true(first == again);
    g_assert_null(bc_call_paths_filter(first->paths, self->report, (BcFilter){0}, &cancelled));

    bc_selection_set_range(self->selection, (BcSpan){0, 2 * MS});
    g_autoptr(BcCallProfile) narrower = weigh(self);
    g_assert_true(narrower->paths == first->paths);
    g_assert_cmpuint(narrower->totals[0], ==, 2);
}

static void test_ways_to_matches(Fixture *self, const void *data)
{
    g_autoptr(BcCallProfile) profile = weigh(self);
    g_autoptr(BcMatches) matches = bc_matches_new(self->report, "work");
    g_autoptr(BcCallMatches) found = bc_call_matches_new(profile, matches, false);
    g_assert_cmpuint(found->weight, ==, 9);
    g_assert_cmpuint(found->listed->len, ==, 2);

    /* `walk` is heavier than `work`, but leads to no match. */
    const BcCallPath *paths = profile->paths->paths;
    g_assert_cmpuint(paths[bc_call_matches_descend(found, 0)].function, ==,
                     function_named(self, "work"));
    BC_FOR_EACH_WEIGHTED_PATH (i, profile) {
        const char *name = bc_call_function(self->report, paths[i].function)->name;
        g_assert_cmpint(found->is_match[i], ==, g_str_has_prefix(name, "work"));
        g_assert_cmpint(found->has_match[i], ==, found->is_match[i] || g_str_equal(name, "main"));
    }
}

static void add(const char *name, void (*test)(Fixture *self, const void *data))
{
    g_test_add(name, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/calls/weights-are-samples-waits-or-both", test_measures);
    add("/calls/each-filter-gives-its-tree", test_filters);
    add("/calls/filters-apply-in-order", test_order_of_filters);
    add("/calls/bottom-up-leads-from-leaves-to-callers", test_bottom_up);
    add("/calls/functions-and-callers-count-recursion-once", test_functions);
    add("/calls/matches-are-plain-text-and-a-stack-counts-once", test_matches);
    add("/calls/matches-are-found-heaviest-first-in-both-trees", test_finding);
    add("/calls/only-callers-of-matches-lead-to-them", test_ways_to_matches);
    add("/calls/work-is-kept-and-can-be-cancelled", test_reuse);
    return g_test_run();
}
