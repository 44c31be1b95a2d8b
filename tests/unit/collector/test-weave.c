/* Python frames among native ones. Stacks are written root first, a letter for each frame.
 *
 * Native: E evaluates, G awaits the GIL, L is greenlet's, any other capital is plain.
 * Python: a small letter, or 0 for no function; | precedes each entry, and : each paused one.
 * The GIL's label is #. */
#include "target/python/weave.h"

#include <string.h>

typedef struct {
    const char *native;
    const char *python; /* NULL for no trace */
    const char *expected;
    BcWeaveOutcome outcome;
    BcStackEnd end;
    BcPythonEnd python_end;
    bool is_approximate;
    bool may_lack_root;
} Case;

static BcPythonTrace *trace_of(const Case *c)
{
    const size_t length = strlen(c->python);
    BcPythonTrace *trace = g_malloc0(sizeof *trace + length * sizeof(BcPythonFrame));
    trace->end = c->python_end;
    trace->is_approximate = c->is_approximate;
    trace->may_lack_root = c->may_lack_root;
    for (size_t i = length; i--;) {
        if (strchr("|:", c->python[i])) {
            trace->frames[trace->n_frames - 1].is_entry = true;
            trace->frames[trace->n_frames - 1].is_paused = c->python[i] == ':';
        } else {
            trace->frames[trace->n_frames++].function = c->python[i] == '0' ? 0 : c->python[i];
        }
    }
    return trace;
}

static uint8_t role_of(char letter)
{
    return (letter == 'E' ? BC_NATIVE_EVALUATES : 0) | (letter == 'G' ? BC_NATIVE_AWAITS_GIL : 0) |
           (letter == 'L' ? BC_NATIVE_IS_GREENLET : 0);
}

static BcStackEnd check(Case c)
{
    g_autofree char *native = g_strreverse(g_strdup(c.native));
    uint8_t roles[32];
    for (size_t i = 0; native[i]; i++)
        roles[i] = role_of(native[i]);
    g_autofree BcPythonTrace *trace = c.python ? trace_of(&c) : NULL;
    g_autofree BcWeave *weave = g_new(BcWeave, 1);
    bc_weave(weave, roles, strlen(native), c.end, trace);

    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < weave->count; i++) {
        const BcStrand strand = weave->strands[i];
        if (strand.kind == BC_STRAND_PYTHON && trace)
            g_string_prepend_c(text, (char)trace->frames[strand.index].function);
        else
            g_string_prepend_c(text, strand.kind == BC_STRAND_GIL ? '#' : native[strand.index]);
    }
    g_assert_cmpstr(text->str, ==, c.expected);
    g_assert_cmpint(weave->outcome, ==, c.outcome);
    g_assert_cmpint(weave->awaits_gil, ==, strchr(c.native, 'G') != NULL);
    return weave->end;
}

static void each_call_becomes_its_group(void)
{
    check((Case){"MESEZ", "|ab|c", "MabScZ", BC_WEAVE_DONE});
    check((Case){"MEVEVE", "|a|b|c", "MaVbVc", BC_WEAVE_DONE});
    check((Case){"METE", "|a:b:c|d", "MabcTd", BC_WEAVE_DONE});
    check((Case){"MESETE", "|a:b|c", "MaSbTc", BC_WEAVE_DONE});
    check((Case){"MEVEVETEVE", ":a:b|c|d", "MEVEVETabcVd", BC_WEAVE_DONE});
    check((Case){"MESEDE", "|a|0|c", "MaSEDc", BC_WEAVE_DONE});
}

static void a_call_in_its_prologue_stays_native(void)
{
    check((Case){"MESE", "|ab", "MabSE", BC_WEAVE_DONE});
    check((Case){"MESEC", "|ab", "MabSEC", BC_WEAVE_DONE});
    check((Case){"ME", "", "ME", BC_WEAVE_DONE});
}

static void frames_that_do_not_fit_are_left_out(void)
{
    check((Case){"MESEXYZ", "|ab", "MESEXYZ", BC_WEAVE_UNFIT});
    check((Case){"MESESE", "|a", "MESESE", BC_WEAVE_UNFIT});
    check((Case){"MES", "|a|b", "MES", BC_WEAVE_UNFIT});
    check((Case){"MESE", "g", "MESE", BC_WEAVE_UNFIT});
    check((Case){"ME", "g", "ME", BC_WEAVE_UNFIT});
    check((Case){"MES", NULL, "MES", BC_WEAVE_UNREAD});
    check((Case){"MES", "", "MES", BC_WEAVE_UNREAD, .python_end = BC_PYTHON_FAILED});
    check((Case){"MS", "", "MS", BC_WEAVE_NO_PYTHON});
    check((Case){"MS", NULL, "MS", BC_WEAVE_NO_PYTHON});
}

static void a_truncated_stack_keeps_its_outer_python_frames(void)
{
    const BcStackEnd end = BC_STACK_END_UNREADABLE;
    g_assert_cmpint(check((Case){"VESE", "|a|b|c|d", "abVcSd", BC_WEAVE_DONE, end}), ==, end);
    check((Case){"Z", "|ab", "abZ", BC_WEAVE_DONE, end});
}

static void too_deep_a_trace_truncates_the_stack(void)
{
    const Case c = {"MESESEZ", "xy|z", "xySzZ", BC_WEAVE_DONE, .python_end = BC_PYTHON_TOO_DEEP};
    g_assert_cmpint(check(c), ==, BC_STACK_END_DEPTH_LIMIT);
}

static void an_approximate_trace_is_fitted_from_the_root(void)
{
    check((Case){"MES", "|ab|c", "MabS", BC_WEAVE_DONE, .is_approximate = true});
    check((Case){"MESEXYZ", "|ab", "MabSEXYZ", BC_WEAVE_DONE, .is_approximate = true});
    check((Case){"MS", "|a", "MS", BC_WEAVE_NO_PYTHON, .is_approximate = true});
}

static void a_trace_that_may_lack_its_root_must_fill_every_call(void)
{
    check((Case){"MEVEVETEVE", ":a:b|c|d", "MEVEVETabcVd", BC_WEAVE_DONE, .may_lack_root = true});
    check((Case){"MESE", "|g", "MESE", BC_WEAVE_UNFIT, .is_approximate = true,
                 .may_lack_root = true});
    check((Case){"MESE", "|a|g", "MaSg", BC_WEAVE_DONE, .is_approximate = true,
                 .may_lack_root = true});
}

static void a_greenlet_owns_only_the_calls_above_its_start(void)
{
    check((Case){"MELSE", "|ab", "MELSab", BC_WEAVE_DONE});
    check((Case){"MELEL", "|ab", "MELabL", BC_WEAVE_DONE});
}

static void a_wait_for_the_gil_is_labelled(void)
{
    check((Case){"MEGW", "|a", "MaG#W", BC_WEAVE_DONE});
    check((Case){"TGW", "", "TG#W", BC_WEAVE_NO_PYTHON});
    check((Case){"MEGW", NULL, "MEG#W", BC_WEAVE_UNREAD});
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/weave/each-call-becomes-its-group", each_call_becomes_its_group);
    g_test_add_func("/weave/a-call-in-its-prologue-stays-native",
                    a_call_in_its_prologue_stays_native);
    g_test_add_func("/weave/frames-that-do-not-fit-are-left-out",
                    frames_that_do_not_fit_are_left_out);
    g_test_add_func("/weave/a-truncated-stack-keeps-its-outer-python-frames",
                    a_truncated_stack_keeps_its_outer_python_frames);
    g_test_add_func("/weave/too-deep-a-trace-truncates-the-stack",
                    too_deep_a_trace_truncates_the_stack);
    g_test_add_func("/weave/an-approximate-trace-is-fitted-from-the-root",
                    an_approximate_trace_is_fitted_from_the_root);
    g_test_add_func("/weave/a-trace-that-may-lack-its-root-must-fill-every-call",
                    a_trace_that_may_lack_its_root_must_fill_every_call);
    g_test_add_func("/weave/a-greenlet-owns-only-the-calls-above-its-start",
                    a_greenlet_owns_only_the_calls_above_its_start);
    g_test_add_func("/weave/a-wait-for-the-gil-is-labelled", a_wait_for_the_gil_is_labelled);
    return g_test_run();
}
