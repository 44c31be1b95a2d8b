#include "tests/lab/python/app-answer.h"

#include "tests/lab/shares.h"

#define NATIVE "[^;(]+;"
#define ANY_NATIVE "(" NATIVE ")*"
#define SOME_NATIVE "(" NATIVE ")+"

void bc_app_pack(const char *folder)
{
    bc_run("install -D -t '%s/app' '" BC_TEST_SOURCE "/tests/lab/python/app.py' "
           "'" BC_TEST_SOURCE "/tests/workloads/python/burn.py' "
           "'" BC_TEST_SOURCE "/tests/workloads/python/contend.py'",
           folder);
}

/* A pattern for the whole stacks that start with the Python frames which the program told of, down
 * to that function, and have no others among them. */
static char *told_pattern(const GString *told, const char *function)
{
    g_autofree char *line = g_strdup_printf("^stack (.*;%s \\(app\\.py:\\d+\\))\\r?$", function);
    g_autoptr(GRegex) regex = g_regex_new(line, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, told->str, 0, &match))
        g_error("the program told of no stack in %s: %s", function, told->str);

    g_autofree char *stack = g_match_info_fetch(match, 1);
    g_autofree char *escaped = g_regex_escape_string(stack, -1);
    g_auto(GStrv) frames = g_strsplit(escaped, ";", -1);
    g_autofree char *woven = g_strjoinv(";" ANY_NATIVE, frames);
    return g_strconcat("^python3;_start;" SOME_NATIVE, woven, "(;|$)", NULL);
}

static void assert_shares(const BcStacks *stacks, const GString *told)
{
    g_autofree char *sixty = told_pattern(told, "sixty");
    g_autofree char *thirty = told_pattern(told, "key");
    g_autofree char *ten = told_pattern(told, "ten");
    /* Python's start is left out. Samples that lack their Python frames count against it. */
    bc_assert_shares(stacks, ";main \\(app\\.py|;_PyEval_EvalFrameDefault",
                     (const char *[]){sixty, thirty, ten});
}

/* Approximate frames may be those of a moment later, so there it is enough that most are right. */
static void assert_order(const BcStacks *stacks, const char *chosen, const char *expected,
                         bool is_approximate)
{
    const int64_t all = bc_stacks_weigh(stacks, chosen);
    const int64_t right = bc_stacks_weigh(stacks, expected);
    g_test_message("measured: %ld of %ld in /%s/ are in order", right, all, chosen);
    if (is_approximate)
        g_assert_cmpint(right, >, all * 9 / 10);
    else
        bc_stacks_assert(stacks, chosen, expected, 10);
}

void bc_app_assert_answer(JsonObject *stats, const GString *told)
{
    const bool is_approximate = g_str_equal(bc_string(stats, "backend"), "perf");
    g_autoptr(BcProcess) summary = bc_process_run(0, "bpfcollect stats r.bpfrep");
    g_assert_cmpint(bc_text_matches(summary->err, "Python frames are approximate"), ==,
                    is_approximate);

    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    assert_shares(stacks, told);
    assert_order(stacks, ";key \\(", ";thirty \\(app\\.py:\\d+\\);" SOME_NATIVE "key \\(",
                 is_approximate);
    assert_order(stacks, ";deflate(;|$)", ";ten \\(app\\.py:\\d+\\);" SOME_NATIVE "deflate(;|$)",
                 is_approximate);
}
