/* The look-ups behind the inspector, the flame chart and search marks, against the plain lists of
 * random stories and against small reports made by hand. */
#include "common/analysis/ended-waits.h"
#include "common/analysis/inspection.h"
#include "common/analysis/match-map.h"
#include "common/analysis/stack-chart.h"
#include "tests/unit/story.h"

#define MS BC_NS_PER_MS

typedef void (*StoryCheck)(Story *story, BcReport *report);

static void check_stories(const void *check)
{
    for (uint32_t seed = 1; seed <= 4; seed++) {
        g_autoptr(Story) story = story_new(seed, 600, -1);
        g_autoptr(BcReport) report = open_report(story->file);
        ((StoryCheck)check)(story, report);
    }
}

static const StoryStay *stay_at(const Story *story, size_t place)
{
    return &g_array_index(story->stays, StoryStay, place);
}

static uint32_t thread_of(const BcReport *report, uint32_t number)
{
    return find_thread(report, STORY_FIRST_TID + number);
}

static void check_waits(Story *story, BcReport *report)
{
    size_t n_checked = 0;
    for (size_t i = 0; i < story->stays->len; i++) {
        const StoryStay *stay = stay_at(story, i);
        if (!bc_state_is_blocked(stay->state) || !bc_span_length_ns(stay->span))
            continue;
        const BcInspection found =
            bc_inspect_stay(report, thread_of(report, stay->thread), stay->span.start_ns, NULL);
        g_assert_true(found.has_wait);
        g_assert_true(bc_span_equal(found.wait.span, stay->span));
        g_autofree char *stack = stack_text(report, found.wait.stack);
        g_assert_cmpstr(stack, ==, stay->stack ?: "");
        g_assert_cmpint(found.wait.waker.kind, ==, stay->waker_kind);
        if (stay->waker_kind == BC_WAKER_THREAD)
            g_assert_cmpuint(found.wait.waker.thread, ==, thread_of(report, stay->waker));
        n_checked++;
    }
    g_assert_cmpuint(n_checked, >, 20);
}

static void check_woken(Story *story, BcReport *report)
{
    size_t n_checked = 0;
    for (uint32_t i = 0; i < 60; i++) {
        const BcSpan span = story_pick_range(story);
        const uint32_t waker = i % STORY_THREADS;
        size_t count = 0;
        for (size_t s = 0; s < story->stays->len; s++) {
            const StoryStay *stay = stay_at(story, s);
            count += bc_state_is_blocked(stay->state) && bc_state_is_awake(stay->next_state) &&
                     stay->waker_kind == BC_WAKER_THREAD && stay->waker == waker &&
                     bc_span_length_ns(stay->span) && bc_span_contains(span, stay->span.end_ns - 1);
        }
        g_autoptr(GArray) waits =
            bc_waits_ended_in(report, span, thread_of(report, waker), true, NULL);
        g_assert_cmpuint(waits->len, ==, count);
        n_checked += count;
    }
    g_assert_cmpuint(n_checked, >, 20);
}

static void check_samples(Story *story, BcReport *report)
{
    g_assert_cmpuint(story->samples->len, >, 20);
    for (int i = 0; i < 100; i++) {
        const int64_t time_ns = story_pick_time(story), reach_ns = story->end_ns / 50;
        const uint32_t number = i % STORY_THREADS;
        int64_t nearest_ns = INT64_MAX;
        for (size_t s = 0; s < story->samples->len; s++) {
            const StorySample *sample = &g_array_index(story->samples, StorySample, s);
            if (sample->thread == number)
                nearest_ns = MIN(nearest_ns, ABS(sample->time_ns - time_ns));
        }
        BcSampleRow found;
        g_assert_cmpint(
            bc_sample_nearest(report, thread_of(report, number), time_ns, reach_ns, &found), ==,
            nearest_ns <= reach_ns);
        if (nearest_ns <= reach_ns)
            g_assert_cmpint(ABS(found.time_ns - time_ns), ==, nearest_ns);
    }
}

static bool story_matches(const Story *story, uint32_t number, BcSpan span, bool of_waits)
{
    for (size_t i = 0; of_waits && i < story->stays->len; i++) {
        const StoryStay *stay = stay_at(story, i);
        if (stay->thread == number && bc_state_is_blocked(stay->state) && stay->stack &&
            strchr(stay->stack, 'w') && bc_span_length_ns(bc_span_clip(stay->span, span)))
            return true;
    }
    for (size_t i = 0; !of_waits && i < story->samples->len; i++) {
        const StorySample *sample = &g_array_index(story->samples, StorySample, i);
        if (sample->thread == number && strchr(sample->stack, 'w') &&
            bc_span_contains(span, sample->time_ns))
            return true;
    }
    return false;
}

static void check_matches(Story *story, BcReport *report)
{
    const BcGrains grains = {0, story->end_ns / 300 + 1, 300};
    g_autoptr(BcMatches) matches = bc_matches_new(report, "w");
    g_autoptr(BcMatchMap) map = bc_match_map_new(report, matches, grains, NULL);
    int n_found = 0;
    for (int64_t i = 0; i < 1200; i++) {
        const uint32_t number = i % STORY_THREADS;
        const bool of_waits = i / STORY_THREADS % 2;
        const int64_t first = g_rand_int_range(story->random, 0, 300), count = i % 7 ? 1 : 70;
        const BcSpan span = {first * grains.grain_ns, (first + count) * grains.grain_ns};
        const BcMatchBits *bits =
            bc_match_map_bits(map, BC_MATCH_THREAD, thread_of(report, number), of_waits);
        const bool expected = story_matches(story, number, span, of_waits);
        g_assert_cmpint(bc_match_map_has(map, bits, span), ==, expected);
        n_found += expected;
    }
    g_assert_cmpint(n_found, >, 10);
}

/* In milliseconds, on one CPU, in windows of 7:
 *
 *   a (1)  0-10 runs, with samples at 2, 3 and 9.5; wakes b at 8; then sleeps
 *   b (2)  0-8 waits; 8-12 runnable; 12-20 runs; wakes c at 15; then sleeps
 *   c (3)  0-15 waits; 15-20 runnable; 20-30 runs */
static BcReport *open_relay(void)
{
    static const struct {
        int64_t us;
        int thread;
        BcState state; /* unknown for a sample */
        const char *stack;
        int waker;
    } events[] = {
        {0, 1, BC_STATE_RUNNING},
        {0, 2, BC_STATE_SLEEPING, "_start;main;pthread_mutex_lock;pthread_inner;schedule_[k]"},
        {0, 3, BC_STATE_UNINTERRUPTIBLE, "flush_[k];io_schedule_[k];schedule_[k]"},
        {2000, 1, .stack = "main;one"},
        {3000, 1, .stack = "main;two"},
        {8000, 2, BC_STATE_RUNNABLE, .waker = 1},
        {9500, 1, .stack = "main;two"},
        {10000, 1, BC_STATE_SLEEPING},
        {12000, 2, BC_STATE_RUNNING},
        {15000, 3, BC_STATE_RUNNABLE, .waker = 2},
        {20000, 2, BC_STATE_SLEEPING},
        {20000, 3, BC_STATE_RUNNING},
    };
    Recording out = recording_start(-1, &(BcWriterLimits){.window_ns = 7 * MS});
    uint32_t ids[4];
    BcTrack *tracks[4];
    for (int i = 1; i <= 3; i++)
        tracks[i] = bc_writer_add_track(out.writer, ids[i] = recording_add_thread(&out, i, "t", 0));
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        BcTrack *track = tracks[events[i].thread];
        bc_writer_advance(out.writer, events[i].us * BC_NS_PER_US);
        const uint32_t stack = events[i].stack ? recording_add_stack(&out, events[i].stack) : 0;
        if (events[i].waker)
            bc_writer_set_waker(out.writer, track,
                                &(BcWakerRow){BC_WAKER_THREAD, ids[events[i].waker]});
        if (events[i].state)
            bc_writer_set_state(out.writer, track, events[i].state, 0);
        else
            bc_writer_add_sample(out.writer, track, 0, stack);
        if (events[i].state && stack)
            bc_writer_set_wait_stack(out.writer, track, stack);
    }
    bc_writer_advance(out.writer, 30 * MS);
    bc_writer_finish(out.writer);
    g_autoptr(GByteArray) file = recording_close(&out);
    return open_report(file);
}

static BcCauses causes_at(BcReport *report, uint32_t tid, int64_t ms)
{
    const BcInspection found = bc_inspect_stay(report, find_thread(report, tid), ms * MS, NULL);
    return bc_causes_find(report, &found, NULL);
}

static BcRelay relay_at(BcReport *report, uint32_t tid, int64_t ms)
{
    const BcInspection found = bc_inspect_stay(report, find_thread(report, tid), ms * MS, NULL);
    return bc_relay_find(report, &found, NULL);
}

static void test_chain(void)
{
    g_autoptr(BcReport) report = open_relay();
    const BcRelay last = relay_at(report, 3, 25);
    g_assert_cmpuint(last.n_chain, ==, 2);
    g_assert_true(bc_span_equal(last.chain[0].span, (BcSpan){0, 15 * MS}));
    g_assert_cmpint(last.chain[0].latency_ns, ==, 5 * MS);
    g_assert_true(bc_span_equal(last.chain[1].span, (BcSpan){0, 8 * MS}));
    g_assert_cmpuint(last.chain[1].waker.thread, ==, find_thread(report, 1));
    g_assert_cmpuint(last.n_woken, ==, 0);

    const BcRelay middle = relay_at(report, 2, 1);
    g_assert_cmpuint(middle.n_woken, ==, 1);
    g_assert_cmpuint(middle.woken[0].thread, ==, find_thread(report, 3));
    g_assert_true(bc_span_equal(middle.woken[0].span, (BcSpan){0, 15 * MS}));

    const BcCauses causes = causes_at(report, 2, 1);
    g_assert_cmpuint(causes.heaviest.count, ==, 2); /* the sample at 9.5 came too late */
    g_assert_cmpint(causes.heaviest.heaviest[0].ns, ==, MS);
    g_assert_cmpint(causes.waker_times.state_ns[BC_STATE_RUNNING], ==, 8 * MS);
}

static void test_rivals(void)
{
    g_autoptr(BcReport) report = open_relay();
    const BcCauses causes = causes_at(report, 2, 9);
    g_assert_cmpuint(causes.cpu, ==, 0);
    g_assert_cmpuint(causes.n_rivals, ==, 1);
    g_assert_cmpuint(causes.rivals[0].thread, ==, find_thread(report, 1));
    g_assert_cmpint(causes.rivals[0].ns, ==, 2 * MS);
    g_assert_cmpint(causes.unclaimed_ns, ==, 2 * MS);
}

static const char *chart_at(BcReport *report, uint32_t tid, int64_t us)
{
    static char text[200];
    g_autoptr(BcStackChart) chart =
        bc_stack_chart_new(report, find_thread(report, tid), (BcGrains){0, 100000, 300}, NULL);
    const BcChartPiece *piece = bc_stack_chart_at(chart, (BcSpan){us * 1000, us * 1000 + 1});
    if (!piece)
        return "nothing";
    size_t count;
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(uint32_t));
    bc_chart_piece_functions(piece, report, functions);
    g_strlcpy(text, piece->is_wait ? "waits" : "runs", sizeof text);
    for (size_t i = 0; i < functions->len; i++) {
        g_strlcat(text, " ", sizeof text);
        g_strlcat(text,
                  bc_report_functions(report, &count)[g_array_index(functions, uint32_t, i)].name,
                  sizeof text);
    }
    return text;
}

static void test_chart(void)
{
    g_autoptr(BcReport) report = open_relay();
    g_assert_cmpstr(chart_at(report, 1, 900), ==, "nothing");
    g_assert_cmpstr(chart_at(report, 1, 1000), ==, "runs main one");
    g_assert_cmpstr(chart_at(report, 1, 2400), ==, "runs main one");
    g_assert_cmpstr(chart_at(report, 1, 2500), ==, "runs main two");
    g_assert_cmpstr(chart_at(report, 1, 4000), ==, "nothing");
    g_assert_cmpstr(chart_at(report, 1, 9900), ==, "runs main two");
    g_assert_cmpstr(chart_at(report, 1, 10000), ==, "waits");
    g_assert_cmpstr(chart_at(report, 2, 7900), ==, "waits main pthread_mutex_lock");
    g_assert_cmpstr(chart_at(report, 2, 8000), ==, "nothing");
    g_assert_cmpstr(chart_at(report, 3, 0), ==, "waits flush");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/inspection/finds-each-whole-wait", check_waits, check_stories);
    g_test_add_data_func("/inspection/counts-each-wake-up-once", check_woken, check_stories);
    g_test_add_data_func("/inspection/finds-the-nearest-sample", check_samples, check_stories);
    g_test_add_data_func("/inspection/maps-matches-to-their-times", check_matches, check_stories);
    g_test_add_func("/inspection/follows-wake-ups-both-ways", test_chain);
    g_test_add_func("/inspection/says-who-had-the-cpu", test_rivals);
    g_test_add_func("/inspection/charts-no-more-than-samples-and-waits-show", test_chart);
    return g_test_run();
}
