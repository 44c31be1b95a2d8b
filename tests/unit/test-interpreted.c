/* Interpreted frames, from the catalog to the text that people read. */
#include "common/analysis/stack-summary.h"
#include "common/model/stacks.h"
#include "tests/unit/fixture.h"

#define MS BC_NS_PER_MS

typedef struct {
    Recording recording;
    uint32_t module;
    BcTrack *track;
} Script;

static Script script_start(uint32_t flags, const BcWriterLimits *limits)
{
    Script self = {recording_start(-1, limits)};
    self.module = bc_catalog_put_module(
        self.recording.catalog, &(BcModuleRow){0, BC_MODULE_INTERPRETED, flags, "[python]"});
    self.track = bc_writer_add_track(self.recording.writer,
                                     recording_add_thread(&self.recording, 1, "python3", 0));
    return self;
}

static GByteArray *script_finish(Script *self)
{
    bc_writer_finish(self->recording.writer);
    return recording_close(&self->recording);
}

/* The offsets are near 0, so that a line's distance from its function's first wraps around. */
static BcFrame label(Script *self, const char *function, const char *file, uint32_t first_line,
                     uint32_t line)
{
    const BcFrame frame = {self->module, line / 2};
    bc_catalog_label_frame(self->recording.catalog, frame, &(BcSourceLine){function, file, line},
                           first_line);
    return frame;
}

static uint32_t add_stack(Script *self, const BcFrame *frames, size_t count)
{
    return bc_catalog_add_stack(self->recording.catalog, frames, count, BC_STACK_END_ROOT);
}

static const BcLocation *location_of(const BcReport *report, uint32_t stack)
{
    size_t count;
    return bc_report_frame_locations(report, bc_report_stacks(report, &count)[stack].frame, &count);
}

static void lines_share_their_function(void)
{
    Script script = script_start(BC_MODULE_APPROXIMATE, NULL);
    const uint32_t lines[] = {12, 40, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        add_stack(&script, (BcFrame[]){label(&script, "work", "/srv/shop/app.py", 10, lines[i])},
                  1);
    g_autoptr(GByteArray) file = script_finish(&script);
    g_autoptr(BcReport) report = open_report(file);

    const char *const texts[] = {"work (app.py:12)", "work (app.py:40)", "work (app.py:0)"};
    size_t count;
    const BcFunction *function =
        &bc_report_functions(report, &count)[location_of(report, 1)->function];
    g_assert_cmpstr(function->name, ==, "work (app.py:10)");
    g_assert_cmpstr(function->module, ==, "shop/app.py");
    for (uint32_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const BcLocation *location = location_of(report, i + 1);
        g_autofree char *text = stack_text(report, i + 1);
        g_assert_cmpstr(text, ==, texts[i]);
        g_assert_cmpuint(location->function, ==, location_of(report, 1)->function);
        g_assert_cmpstr(location->file, ==, "/srv/shop/app.py");
        g_assert_true(location->is_approximate);
    }
}

static void a_summary_passes_over_the_interpreter(void)
{
    Script script = script_start(0, NULL);
    const BcFrame native = {MODULE_LIBRARY, 16};
    add_stack(&script,
              (BcFrame[]){native, label(&script, BC_GIL_LABEL, NULL, 0, 0), native,
                          label(&script, "inner", "a.py", 1, 2), native,
                          label(&script, "outer", "a.py", 4, 7), native},
              7);
    g_autoptr(GByteArray) file = script_finish(&script);
    g_autoptr(BcReport) report = open_report(file);
    g_autofree char *summary = bc_stack_summarize(report, 7, 3);
    g_assert_cmpstr(summary, ==, "[waiting for the GIL] < inner (a.py:2) < outer (a.py:7) < ...");
}

/* As a flight recorder does, it keeps only the last epoch. */
static void a_lasting_wait_is_named_in_each_epoch(void)
{
    Script script = script_start(0, &(BcWriterLimits){.window_ns = 10 * MS, .epoch_ns = 10 * MS});
    BcWriter *writer = script.recording.writer;
    bc_writer_set_state(writer, script.track, BC_STATE_SLEEPING, 0);
    bc_writer_set_wait_stack(
        writer, script.track,
        add_stack(&script, (BcFrame[]){label(&script, "nap", "a.py", 3, 5)}, 1));
    for (int64_t time_ns = 10 * MS; time_ns <= 45 * MS; time_ns += 5 * MS)
        bc_writer_advance(writer, time_ns);
    g_autoptr(GByteArray) file = script_finish(&script);

    g_autoptr(GArray) chunks = list_chunks(file);
    const uint32_t last_epoch = g_array_index(chunks, Chunk, chunks->len - 3).header.epoch;
    g_assert_cmpuint(last_epoch, >=, 2);
    g_autoptr(GByteArray) kept =
        g_byte_array_append(g_byte_array_new(), file->data, g_array_index(chunks, Chunk, 0).start);
    for (size_t i = 0; i < chunks->len - 2; i++) {
        const Chunk *chunk = &g_array_index(chunks, Chunk, i);
        if (chunk->header.epoch == last_epoch)
            g_byte_array_append(kept, file->data + chunk->start, chunk->end - chunk->start);
    }
    g_autoptr(BcReport) report = open_report(kept);
    g_autofree char *text = stack_text(report, 1);
    g_assert_cmpstr(text, ==, "nap (a.py:5)");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/interpreted/lines-share-their-function", lines_share_their_function);
    g_test_add_func("/interpreted/a-summary-passes-over-the-interpreter",
                    a_summary_passes_over_the_interpreter);
    g_test_add_func("/interpreted/a-lasting-wait-is-named-in-each-epoch",
                    a_lasting_wait_is_named_in_each_epoch);
    return g_test_run();
}
