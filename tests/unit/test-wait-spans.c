/* The waits that flame charts and a search's marks are drawn from. */
#include "common/analysis/stack-chart.h"
#include "common/analysis/wait-spans.h"
#include "common/analysis/waits.h"
#include "tests/unit/story.h"

#define N_SEEDS 6
#define N_STEPS 1500

static void list_span(const BcWaitSpan *wait, void *list)
{
    g_array_append_vals(list, wait, 1);
}

static void list_wait(const BcWait *wait, void *list)
{
    list_span(&(BcWaitSpan){wait->span, wait->thread, wait->stack}, list);
}

static void forget(void *list)
{
    g_array_set_size(list, 0);
}

static const BcWaitSpan *find(const GArray *list, uint32_t thread, BcSpan span)
{
    for (guint i = 0; i < list->len; i++) {
        const BcWaitSpan *wait = &g_array_index(list, BcWaitSpan, i);
        if (wait->thread == thread && bc_span_equal(wait->span, span))
            return wait;
    }
    g_assert_not_reached();
}

/* `only` is a thread's number, or STORY_THREADS for all. Returns how many there were. */
static guint check_range(Story *story, BcReport *report, BcSpan range, uint32_t only)
{
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    bc_selection_set_range(selection, range);
    if (only < STORY_THREADS)
        bc_selection_add_thread(selection, find_thread(report, STORY_FIRST_TID + only));
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(BcWaitSpan));
    g_assert_true(bc_wait_spans_visit(selection, list_span, forget, list, NULL));

    guint count = 0;
    for (guint i = 0; i < story->stays->len; i++) {
        const StoryStay *stay = &g_array_index(story->stays, StoryStay, i);
        const BcSpan span = bc_span_clip(stay->span, range);
        if (!bc_state_is_blocked(stay->state) || !bc_span_length_ns(span) ||
            (only < STORY_THREADS && stay->thread != only))
            continue;
        const uint32_t thread = find_thread(report, STORY_FIRST_TID + stay->thread);
        g_autofree char *stack = stack_text(report, find(list, thread, span)->stack);
        g_assert_cmpstr(stack, ==, stay->stack ?: "");
        count++;
    }
    g_assert_cmpuint(list->len, ==, count);
    return count;
}

static void test_spans(void)
{
    for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
        g_autoptr(Story) story = story_new(seed, N_STEPS, -1);
        g_autoptr(BcReport) report = open_report(story->file);
        g_assert_cmpuint(check_range(story, report, (BcSpan){0, story->end_ns}, STORY_THREADS), >,
                         50);
        for (uint32_t i = 0; i < 28; i++)
            check_range(story, report, story_pick_range(story), i % (STORY_THREADS + 1));
    }
}

/* A chunk's damage shows only when it is read, which may be in the middle of the pass. */
static void test_damage(void)
{
    g_autoptr(Story) story = story_new(1, N_STEPS, -1);
    g_autoptr(GArray) chunks = list_chunks(story->file);
    for (guint i = 0; i < chunks->len; i += chunks->len / 40 + 1) {
        const Chunk *chunk = &g_array_index(chunks, Chunk, i);
        story->file->data[chunk->end - 1] ^= 0xff;
        g_autoptr(BcReport) report = open_bytes(story->file->data, story->file->len, NULL);
        story->file->data[chunk->end - 1] ^= 0xff;
        if (!report)
            continue;
        g_autoptr(BcSelection) selection = bc_selection_new(report);
        g_autoptr(GArray) spans = g_array_new(false, false, sizeof(BcWaitSpan));
        g_autoptr(GArray) waits = g_array_new(false, false, sizeof(BcWaitSpan));
        bc_wait_spans_visit(selection, list_span, forget, spans, NULL);
        bc_waits_visit(selection, list_wait, waits, NULL);
        g_assert_cmpuint(spans->len, ==, waits->len);
        for (guint k = 0; k < waits->len; k++) {
            const BcWaitSpan *wait = &g_array_index(waits, BcWaitSpan, k);
            g_assert_cmpuint(find(spans, wait->thread, wait->span)->stack, ==, wait->stack);
        }
    }
}

static void test_stages(void)
{
    BcProgress progress = {0};
    bc_progress_step(&progress, 1, 4);
    g_assert_cmpfloat(bc_progress_fraction(&progress), ==, 0.25);
    bc_progress_stage(&progress, 500, 1000);
    bc_progress_step(&progress, 1, 2);
    g_assert_cmpfloat(bc_progress_fraction(&progress), ==, 0.75);
}

static void test_chart(void)
{
    g_autoptr(Story) story = story_new(2, N_STEPS, -1);
    g_autoptr(BcReport) report = open_report(story->file);
    const BcGrains grains = {0, story->end_ns / 200, 200};
    for (uint32_t number = 0; number < STORY_THREADS; number++) {
        g_autoptr(BcStackChart) chart =
            bc_stack_chart_new(report, find_thread(report, STORY_FIRST_TID + number), grains, NULL);
        for (int64_t ns = 0; ns < bc_grains_span(grains).end_ns; ns += grains.grain_ns) {
            const StoryStay *stay = story_stay_at(story, number, ns);
            const BcChartPiece *piece = bc_stack_chart_at(chart, (BcSpan){ns, ns + 1});
            g_assert_cmpint(piece && piece->is_wait, ==, stay && bc_state_is_blocked(stay->state));
        }
        for (guint i = 0; i < story->samples->len; i++) {
            const StorySample *sample = &g_array_index(story->samples, StorySample, i);
            if (sample->thread == number && sample->time_ns < bc_grains_span(grains).end_ns)
                g_assert_nonnull(
                    bc_stack_chart_at(chart, (BcSpan){sample->time_ns, sample->time_ns + 1}));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wait-spans/are-exact-for-any-range-and-thread", test_spans);
    g_test_add_func("/wait-spans/equal-a-full-visit-after-damage", test_damage);
    g_test_add_func("/wait-spans/stages-fill-their-part-of-the-progress", test_stages);
    g_test_add_func("/wait-spans/a-coarse-chart-polls-waits-and-misses-no-sample", test_chart);
    return g_test_run();
}
