/* Cut, damaged and forged reports: what survives, and that nothing crashes. */
#include "common/analysis/functions.h"
#include "common/analysis/meanwhile.h"
#include "common/analysis/stalls.h"
#include "common/base/error.h"
#include "common/model/timeline.h"
#include "tests/unit/story.h"

#include <unistd.h>

#define N_COLUMNS 16

static const Chunk *chunk_at(const GArray *chunks, size_t index)
{
    return &g_array_index(chunks, Chunk, index);
}

static GByteArray *copy_of(const GByteArray *file)
{
    return g_byte_array_append(g_byte_array_new(), file->data, file->len);
}

static uint64_t tree_total(BcReport *report)
{
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    g_autoptr(BcCallTree) tree = bc_call_tree_new(selection, NULL);
    g_array_unref(bc_functions_weigh(report, tree));
    size_t count;
    return bc_call_tree_nodes(tree, &count)[0].total;
}

static void use_everything(BcReport *report)
{
    const BcSpan span = bc_report_info(report)->span;
    const BcColumns columns = {span, N_COLUMNS};
    size_t n_threads;
    const BcThread *threads = bc_report_threads(report, &n_threads);
    for (uint32_t i = 0; i < n_threads && i < 2 * STORY_THREADS; i++) {
        BcThreadColumn thread[N_COLUMNS];
        BcCpuColumn cpu[N_COLUMNS];
        BcStay stay;
        bc_timeline_process(report, threads[i].process, columns, thread);
        bc_timeline_cpu(report, i, columns, cpu);
        for (uint32_t column = 0; column < N_COLUMNS; column++) {
            const int64_t time_ns = bc_columns_edge_ns(columns, column);
            g_assert_true(cpu[column].thread < n_threads || cpu[column].thread == BC_NO_INDEX);
            bc_timeline_thread_stay(report, i, time_ns, &stay);
            bc_timeline_cpu_stay(report, i, time_ns, &stay);
            bc_thread_times_within(report, i, (BcSpan){time_ns / 2, time_ns});
        }
    }
    tree_total(report);
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    BcWaitTotals totals;
    g_array_unref(bc_stalls_group_waits(selection, &totals, NULL));
    g_autoptr(GArray) waits = bc_waits_longest(selection, 10, &totals, NULL);
    g_free(bc_meanwhile_find(report, (BcWait *)waits->data, waits->len, NULL));
}

/* The waits must add up to the time that the threads were blocked, no more and no less. */
static void check_waits_match_states(BcReport *report, BcSpan range)
{
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    bc_selection_set_range(selection, range);
    BcWaitTotals totals;
    g_array_unref(bc_waits_longest(selection, 1, &totals, NULL));
    size_t n_threads;
    bc_report_threads(report, &n_threads);
    for (uint32_t i = 0; i < n_threads; i++) {
        const BcThreadTimes times = bc_thread_times_within(report, i, range);
        totals.blocked_ns -=
            times.state_ns[BC_STATE_SLEEPING] + times.state_ns[BC_STATE_UNINTERRUPTIBLE];
    }
    g_assert_cmpint(totals.blocked_ns, ==, 0);
}

static void test_every_prefix(void)
{
    g_autoptr(Story) story = story_new(11, 120, -1);
    g_autoptr(GArray) chunks = list_chunks(story->file);
    g_auto(TempFile) path = temp_file_new(story->file->data, story->file->len);
    for (size_t bytes = story->file->len; bytes--;) {
        int64_t whole_ns = 0;
        for (size_t i = 0; chunk_at(chunks, i)->end <= bytes; i++)
            if (chunk_at(chunks, i)->header.type == BC_CHUNK_SUMMARY)
                whole_ns = chunk_at(chunks, i)->header.span.end_ns;

        g_assert_cmpint(truncate(path, bytes), ==, 0);
        g_autoptr(GError) error = NULL;
        g_autoptr(BcReport) report = bc_report_open(path, NULL, &error);
        if (!report) {
            g_assert_cmpint(whole_ns, ==, 0);
            g_assert_error(error, BC_ERROR, (bytes ? BC_ERROR_CUT : BC_ERROR_EMPTY));
            continue;
        }
        const BcReportInfo *info = bc_report_info(report);
        g_assert_false(info->complete);
        g_assert_true(has_notice(report, "cut short"));
        g_assert_false(has_notice(report, "damaged"));
        g_assert_cmpint(info->span.end_ns, >=, whole_ns);
        story_check_times(story, report, info->span);
        if (bytes % 16 == 0) {
            g_assert_cmpuint(tree_total(report), ==, info->samples);
            check_waits_match_states(report, info->span);
            check_waits_match_states(report, (BcSpan){0, info->span.end_ns / 2});
        }
    }
}

static void check_only_chunk_is_lost(const Story *story, BcReport *report, const Chunk *chunk)
{
    const BcChunkType type = chunk->header.type;
    const BcSpan lost = chunk->header.span;
    const BcReportInfo *info = bc_report_info(report);
    g_assert_cmpint(info->span.end_ns, ==, story->end_ns);
    g_assert_cmpuint(tree_total(report), ==, info->samples);
    if (type < BC_CHUNK_INDEX)
        g_assert_true(!info->complete && has_notice(report, "damaged"));
    if (type != BC_CHUNK_SAMPLES)
        g_assert_cmpuint(info->samples, ==, story->samples->len);
    else
        g_assert_cmpuint(info->samples + info->lost, ==, story->samples->len);

    if (type == BC_CHUNK_STATES || type == BC_CHUNK_SAMPLES) {
        story_check_times(story, report, (BcSpan){0, lost.start_ns});
        story_check_times(story, report, (BcSpan){lost.end_ns, story->end_ns});
    } else if (type != BC_CHUNK_DEFINITIONS) {
        story_check_times(story, report, info->span);
    }
    if (type != BC_CHUNK_STATES) {
        check_waits_match_states(report, info->span);
        check_waits_match_states(report, (BcSpan){lost.end_ns, story->end_ns});
    }
}

static void test_flipped_bytes(void)
{
    for (uint32_t seed = 1; seed <= 4; seed++) {
        g_autoptr(Story) story = story_new(seed, 300, -1);
        g_autoptr(GArray) chunks = list_chunks(story->file);
        for (size_t i = 0; i < 2 * chunks->len; i++) {
            const Chunk *chunk = chunk_at(chunks, i / 2);
            g_autoptr(GByteArray) file = copy_of(story->file);
            file->data[g_rand_int_range(story->random, chunk->start, chunk->end)] ^= 0x10;
            if (i % 2) /* so that the chunks have to be found without the index */
                file->data[file->len - BC_CHUNK_HEADER_BYTES - BC_END_PAYLOAD_BYTES - 1] ^= 1;
            g_test_message("seed %u, chunk %zu of type %u", seed, i / 2, chunk->header.type);
            g_autoptr(BcReport) report = open_report(file);
            check_only_chunk_is_lost(story, report, chunk);
        }
    }
}

/* Every state is either right or unknown, and inside the loss a live thread's is unknown. */
static void check_nothing_is_made_up(Story *story, BcReport *report, BcSpan lost)
{
    for (uint32_t i = 0; i < 40 * STORY_THREADS; i++) {
        const uint32_t thread = i % STORY_THREADS;
        const int64_t time_ns = i < STORY_THREADS ? lost.start_ns : story_pick_time(story);
        BcStay stay;
        if (!bc_timeline_thread_stay(report, thread, time_ns, &stay))
            continue;
        g_assert_true(bc_span_contains(stay.span, time_ns));
        if (bc_span_contains(lost, time_ns))
            g_assert_cmpint(stay.state, ==, BC_STATE_UNKNOWN);
        else if (stay.state != BC_STATE_UNKNOWN)
            g_assert_cmpint(stay.state, ==, story_stay_at(story, thread, time_ns)->state);
    }
    size_t n_losses;
    const BcLossRow *losses = bc_report_losses(report, &n_losses);
    g_assert_cmpuint(n_losses, ==, 1);
    g_assert_true(losses->cpu == BC_CPU_NONE && bc_span_equal(losses->span, lost));
}

static void test_lost_window(void)
{
    g_autoptr(Story) story = story_new(5, 600, -1);
    g_autoptr(GArray) chunks = list_chunks(story->file);
    for (size_t first = 0; first < chunks->len; first++) {
        const Chunk *states = chunk_at(chunks, first);
        if (states->header.type != BC_CHUNK_STATES || states->header.span.end_ns == story->end_ns)
            continue;
        const Chunk *summary = states;
        while (summary->header.type != BC_CHUNK_SUMMARY)
            summary++;
        g_autoptr(GByteArray) file = copy_of(story->file);
        if (first % 2)
            memset(file->data + states->start, 0, summary->end - states->start);
        else
            g_byte_array_remove_range(file, states->start + 9, summary->end - states->start - 18);
        g_autoptr(BcReport) report = open_report(file);
        check_nothing_is_made_up(story, report, states->header.span);
        story_check_times(story, report, (BcSpan){0, states->header.span.start_ns});
        use_everything(report);
    }
}

static void forge_chunk(Story *story, const Chunk *chunk, GByteArray *file)
{
    static const int64_t times_ns[] = {0, 1, 1000000, BC_MAX_TIME_NS, INT64_MAX, -1};
    BcChunkHeader header = chunk->header;
    g_autoptr(GByteArray) payload = g_bytes_unref_to_array(
        bc_chunk_unpack(&header, story->file->data + chunk->start + BC_CHUNK_HEADER_BYTES, NULL));
    const uint32_t dice = g_rand_int(story->random);
    const int64_t time_ns = times_ns[(dice >> 16) % G_N_ELEMENTS(times_ns)];
    if (dice % 200 == 0)
        header.span.end_ns = time_ns;
    else if (dice % 200 == 1)
        header.span.start_ns = time_ns;
    else if (dice % 200 == 2)
        header.epoch = dice >> 30;
    else if (dice % 200 == 3)
        header.type = 1 + (dice >> 8) % BC_CHUNK_SUMMARY;
    else if (dice % 4 == 0 && payload->len)
        payload->data[g_rand_int_range(story->random, 0, payload->len)] ^= 1 << (dice >> 8) % 8;
    bc_chunk_append(file, &header, payload->data, payload->len);
}

static void test_forged_values(void)
{
    for (uint32_t seed = 1; seed <= 300; seed++) {
        g_autoptr(Story) story = story_new(seed, 200, -1);
        g_autoptr(GArray) chunks = list_chunks(story->file);
        g_autoptr(GByteArray) file = g_byte_array_new();
        bc_chunk_append_file_header(file);
        for (size_t i = 0; i + 2 < chunks->len; i++)
            forge_chunk(story, chunk_at(chunks, i), file);
        g_autoptr(GError) error = NULL;
        g_autoptr(BcReport) report = open_bytes(file->data, file->len, &error);
        g_assert_true(report || error->domain == BC_ERROR);
        if (report)
            use_everything(report);
    }
}

static void test_file_shrinks(void)
{
    g_autoptr(Story) story = story_new(2, 1000, -1);
    g_auto(TempFile) path = temp_file_new(story->file->data, story->file->len);
    g_autoptr(BcReport) report = bc_report_open(path, NULL, NULL);
    g_assert_cmpint(truncate(path, story->file->len / 2), ==, 0);
    use_everything(report);
    g_assert_cmpuint(tree_total(report), <, story->samples->len);
    g_assert_nonnull(bc_report_late_notice(report));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/damage/every-prefix-opens-or-is-refused", test_every_prefix);
    g_test_add_func("/damage/a-flipped-byte-costs-only-its-chunk", test_flipped_bytes);
    g_test_add_func("/damage/a-lost-window-is-unknown-not-idle", test_lost_window);
    g_test_add_func("/damage/forged-values-never-crash", test_forged_values);
    g_test_add_func("/damage/a-file-that-shrinks-while-open-is-noticed", test_file_shrinks);
    return g_test_run();
}
