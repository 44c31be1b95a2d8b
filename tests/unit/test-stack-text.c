/* Stacks as lines of text: summaries, what a waker did meanwhile, and filtered folded stacks. */
#include "common/analysis/call-paths.h"
#include "common/analysis/meanwhile.h"
#include "common/analysis/stack-summary.h"
#include "common/export/folded.h"
#include "common/model/stacks.h"
#include "tests/unit/fixture.h"

#include <stdlib.h>

#define MS BC_NS_PER_MS

/* `app` has a sample each millisecond, one in each of `stacks`. All the while `other` waits, with
 * no stack, and then `app` wakes it. */
static BcReport *record(const char *const *stacks)
{
    Recording recording = recording_start(-1, NULL);
    BcWriter *writer = recording.writer;
    const uint32_t app_id = recording_add_thread(&recording, 1, "app", 0);
    BcTrack *app = bc_writer_add_track(writer, app_id);
    BcTrack *other = bc_writer_add_track(writer, recording_add_thread(&recording, 2, "other", 0));
    bc_writer_set_state(writer, app, BC_STATE_RUNNING, 0);
    bc_writer_set_state(writer, other, BC_STATE_SLEEPING, 0);
    int64_t now_ns = 0;
    for (; *stacks; stacks++) {
        bc_writer_add_sample(writer, app, 0, recording_add_stack(&recording, *stacks));
        bc_writer_advance(writer, now_ns += MS);
    }
    bc_writer_set_waker(writer, other, &(BcWakerRow){BC_WAKER_THREAD, app_id});
    bc_writer_set_state(writer, other, BC_STATE_RUNNING, 1);
    bc_writer_advance(writer, now_ns + MS);
    bc_writer_finish(writer);
    g_autoptr(GByteArray) file = recording_close(&recording);
    return open_report(file);
}

static uint32_t stack_that_reads(const BcReport *report, const char *wanted)
{
    size_t count;
    bc_report_stacks(report, &count);
    for (uint32_t stack = 0; stack < count; stack++) {
        g_autofree char *text = stack_text(report, stack);
        if (g_str_equal(text, wanted))
            return stack;
    }
    g_assert_not_reached();
}

static void assert_summary(const char *stack, size_t n_frames, const char *expected)
{
    g_autoptr(BcReport) report = record((const char *[]){stack, NULL});
    g_autofree char *summary =
        bc_stack_summarize(report, stack ? stack_that_reads(report, stack) : BC_NO_INDEX, n_frames);
    g_assert_cmpstr(summary, ==, expected);
}

static void test_user_summaries(void)
{
    assert_summary("main;load;read;vfs_read_[k];schedule_[k]", 3, "read < load < main");
    assert_summary("main;load;read", 2, "read < load < ...");
    assert_summary("main;pthread_mutex_lock;pthread_park", 3, "pthread_mutex_lock < main");
    assert_summary(NULL, 3, "[no stack]");
}

static void test_kernel_summaries(void)
{
    static const char flusher[] = "kthread_[k];flush_[k];down_[k];schedule_[k];__schedule_[k]";
    assert_summary(flusher, 3, "down_[k] < flush_[k] < kthread_[k]");
    assert_summary(flusher, 1, "down_[k] < ...");
    assert_summary("kthread_[k];wake_[k];bpf_trace_run1_[k]", 3, "wake_[k] < kthread_[k]");
    assert_summary("kthread_[k];schedule_work_[k];queue_[k]", 3,
                   "queue_[k] < schedule_work_[k] < kthread_[k]");
    assert_summary("schedule_[k];__schedule_[k]", 3, "schedule_[k]");
}

static void keep_wait(const BcWait *wait, void *kept)
{
    *(BcWait *)kept = *wait;
}

/* No one stack of `read` is among the heaviest three, but together they lead. */
static void test_meanwhile(void)
{
    g_autoptr(BcReport) report =
        record((const char *[]){"main;a", "main;a", "main;b", "main;b", "main;c", "main;c",
                                "main;read;x_[k]", "main;read;y_[k]", "main;read;z_[k]", NULL});
    g_autoptr(BcSelection) all = bc_selection_new(report);
    BcWait wait = {0};
    bc_waits_visit(all, keep_wait, &wait, NULL);

    g_autofree BcMeanwhile *whole = bc_meanwhile_find(report, &wait, 1, NULL);
    g_assert_cmpint(whole->heaviest[0].ns, ==, 2 * MS);
    g_autofree BcMeanwhile *merged = bc_meanwhile_find_summarized(report, &wait, 1, 5, NULL);
    g_autofree char *first = bc_stack_summarize(report, merged->heaviest[0].stack, 5);
    g_assert_cmpstr(first, ==, "read < main");
    g_assert_cmpint(merged->heaviest[0].ns, ==, 3 * MS);
    g_assert_cmpint(merged->heaviest[1].ns, ==, 2 * MS);
}

static void assert_folds(BcReport *report, BcWeight weight, BcRecipe recipe, const char *expected)
{
    g_autoptr(BcSelection) all = bc_selection_new(report);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    g_assert_true(bc_folded_write_filtered(all, weight, &recipe, out, NULL));
    fclose(out);
    g_assert_cmpstr(text, ==, expected);
    free(text);
}

static void test_filtered_folding(void)
{
    g_autoptr(BcReport) report = record((const char *[]){
        "main;walk;walk", "main;walk;walk", "main;walk;fault_[k]", "kthread_[k]", NULL});
    BcFilter focus = {BC_FILTER_FOCUS_FUNCTION};
    while (!g_str_equal(bc_call_function(report, focus.function)->name, "walk"))
        focus.function++;
    const BcFilter hide = {BC_FILTER_HIDE_KERNEL}, collapse = {BC_FILTER_COLLAPSE_RECURSION};
    const BcRecipe focused = {.n_filters = 1, .filters = {focus}};
    const BcRecipe tidied = {.n_filters = 2, .filters = {hide, collapse}};

    assert_folds(report, BC_WEIGHT_CPU, focused, "app;walk;walk 2\napp;walk;fault_[k] 1\n");
    assert_folds(report, BC_WEIGHT_CPU, tidied, "app;main;walk 3\napp;[hidden] 1\n");
    assert_folds(report, BC_WEIGHT_WAIT, focused, "");
    assert_folds(report, BC_WEIGHT_WAIT, tidied, "other;[no stack] 4000\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stack-text/a-summary-starts-at-the-last-call", test_user_summaries);
    g_test_add_func("/stack-text/a-kernel-only-summary-skips-the-scheduler", test_kernel_summaries);
    g_test_add_func("/stack-text/activities-that-read-alike-are-ranked-as-one", test_meanwhile);
    g_test_add_func("/stack-text/folded-stacks-follow-the-filters", test_filtered_folding);
    return g_test_run();
}
