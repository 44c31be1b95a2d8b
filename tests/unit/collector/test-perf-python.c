/* Which of a thread's stacks the perf back end gives a reading of its Python frames to. */
#include "target/sources/perf/python-roots.h"
#include "target/sources/perf/translator.h"

#include <string.h>

#define TID 5000001 /* above any id that Linux gives */
#define READING_US 10

/* A story's words are a letter and a time in microseconds: a Sample, a Wait, a Preemption, a Run,
 * or the end of a reading, which is L, or A where /proc says asleep. The answer has for each stack
 * the time of its reading, after ~ if approximate, or else a dash. */
typedef struct {
    const char *name, *story, *answer;
} Case;

static const Case cases[] = {
    {"a-sample-gets-the-nearest-reading", "L1000 S1200 S1800 L2000", "~1000 ~2000"},
    {"a-distant-reading-is-left-out", "L1000 S4000 S7000 L8000", "- ~8000"},
    {"time-in-the-queue-is-no-distance", "S1000 P1100 R9000 L9100", "~9100"},
    {"a-preempted-thread-is-read", "S1000 P1100 L9000", "~9000"},
    {"a-sleep-lends-its-frames-only-to-its-wait", "S1000 W1100 L1200", "- 1200"},
    {"a-sample-before-a-sleep-keeps-an-earlier-reading", "L500 S1000 W1100 L1200", "~500 1200"},
    {"no-reading-crosses-a-sleep", "L500 W600 R700 S800 W900 R1000 L1100", "- - -"},
    {"a-reading-during-which-it-fell-asleep-is-left-out", "S1000 W1100 L1105", "- -"},
    {"a-reading-during-which-it-woke-is-left-out", "W1000 R1100 L1105 S1200", "- -"},
    {"a-sleep-that-only-proc-shows-is-left-out", "S1000 A1200", "-"},
};

static void give(BcPerfTranslator *translator, int64_t time_us, BcPerfRecord record)
{
    record.time_ns = time_us * BC_NS_PER_US;
    record.pid = record.tid = TID;
    if (record.kind == BC_PERF_RECORD_SAMPLE)
        record.payload = g_new0(BcPerfStack, 1);
    bc_perf_translator_add(translator, 0, &record);
    g_free(record.payload);
}

static void play(BcPerfTranslator *translator, char letter, int64_t time_us)
{
    BcPerfRecord record = {.kind = BC_PERF_RECORD_SAMPLE, .role = BC_PERF_WAIT_STACKS};
    if (letter == 'W')
        give(translator, time_us, record);
    record.role = BC_PERF_SAMPLES;
    if (letter == 'W' || letter == 'P') {
        record.kind = BC_PERF_RECORD_SWITCH_OUT;
        record.was_preempted = letter == 'P';
    } else if (letter == 'R') {
        record.kind = BC_PERF_RECORD_SWITCH_IN;
    } else if (letter != 'S') {
        BcPythonTrace *trace = g_new(BcPythonTrace, 1);
        *trace = (BcPythonTrace){.bytes = sizeof *trace, .gil_holder = time_us}; /* as a mark */
        record.kind = BC_PERF_RECORD_PYTHON;
        record.is_asleep = letter == 'A';
        record.value = (time_us - READING_US) * BC_NS_PER_US;
        record.payload = trace;
    }
    give(translator, time_us, record);
}

static char *list_readings(BcPerfTranslator *translator)
{
    g_autoptr(BcStream) stream = bc_stream_new();
    GString *text = g_string_new(NULL);
    int64_t until_ns;
    uint32_t cpu;
    bc_perf_translator_send(translator, BC_NS_PER_S, stream);
    bc_stream_publish(stream, INT64_MAX);
    bc_stream_wait(stream, &until_ns);
    for (const BcEvent *event; (event = bc_stream_next(stream, &cpu));) {
        if (event->kind != BC_EVENT_STACK)
            continue;
        const BcPythonTrace *trace = bc_stack_event_python(event);
        if (trace)
            g_string_append_printf(text, "%s%u ", trace->is_approximate ? "~" : "",
                                   trace->gil_holder);
        else
            g_string_append(text, "- ");
    }
    return g_strchomp(g_string_free(text, false));
}

static void test_case(const void *data)
{
    const Case *test = data;
    const BcSourceOptions options = {0};
    const BcPerfPlan plan = {.has_preempt_flag = true,
                             .events[BC_PERF_SAMPLES].reach = BC_PERF_ON_TASKS};
    g_autoptr(BcPerfTranslator) translator = bc_perf_translator_new(&options, &plan, 1);
    play(translator, 'R', 1);
    g_auto(GStrv) words = g_strsplit(test->story, " ", -1);
    for (char **word = words; *word; word++)
        play(translator, **word, g_ascii_strtoll(*word + 1, NULL, 10));
    g_autofree char *answer = list_readings(translator);
    g_assert_cmpstr(answer, ==, test->answer);
}

/* A letter for each function, root first. A capital is the outermost of a call from C. */
static bool doubts(BcPerfPythonRoots *roots, const char *stack)
{
    g_autofree BcPythonTrace *trace =
        g_malloc0(sizeof *trace + strlen(stack) * sizeof(BcPythonFrame));
    for (size_t i = strlen(stack); i--;)
        trace->frames[trace->n_frames++] = (BcPythonFrame){.function = g_ascii_tolower(stack[i]),
                                                           .is_entry = g_ascii_isupper(stack[i])};
    return bc_perf_python_roots_doubt(roots, trace);
}

static void a_reading_that_starts_at_a_callee_is_doubted(void)
{
    g_autofree BcPerfPythonRoots *roots = g_new0(BcPerfPythonRoots, 1);
    g_assert_false(doubts(roots, ""));
    g_assert_false(doubts(roots, "MaGb"));
    g_assert_true(doubts(roots, "Gb"));
    g_assert_true(doubts(roots, "x"));
    g_assert_true(doubts(roots, "RR"));
    g_assert_false(doubts(roots, "TGb"));
    g_assert_false(doubts(roots, "M"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/perf-python/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/perf-python/a-reading-that-starts-at-a-callee-is-doubted",
                    a_reading_that_starts_at_a_callee_is_doubted);
    return g_test_run();
}
