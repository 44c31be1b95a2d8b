#include "target/python/weave.h"

/* A call that has not yet set its frame, or has dropped it, is the leaf or has called one. */
#define MAX_PROLOGUE_DEPTH 1

typedef struct {
    size_t count;
    size_t innermost;
    bool are_all; /* the native stack reaches the first of them */
} Calls;

typedef struct {
    size_t skipped_calls; /* both from the leaf */
    size_t skipped_groups;
    size_t groups;
    bool joins_paused; /* to their callers' groups */
    size_t cut_at;     /* if not 0, the frames from here on join the group before them */
} Pairing;

/* A greenlet's Python frames start afresh, on top of the C stack of the one that started it. */
static Calls count_calls(const uint8_t *roles, size_t n_native, BcStackEnd end)
{
    Calls calls = {.are_all = !bc_stack_end_is_truncated(end)};
    for (size_t i = 0; i < n_native; i++) {
        if (roles[i] & BC_NATIVE_IS_GREENLET && calls.count) {
            calls.are_all = true;
            break;
        }
        if (roles[i] & BC_NATIVE_EVALUATES && !calls.count++)
            calls.innermost = i;
    }
    return calls;
}

static size_t count_frames(const BcPythonTrace *trace)
{
    return MIN(trace->n_frames, BC_MAX_PYTHON_FRAMES);
}

/* The index that follows the group which starts at `frame`. */
static size_t end_of_group(const BcPythonTrace *trace, size_t frame, const Pairing *pairing)
{
    while (frame < count_frames(trace)) {
        const BcPythonFrame *last = &trace->frames[frame++];
        if (pairing->cut_at && frame >= pairing->cut_at)
            return count_frames(trace);
        if (last->is_entry && !(last->is_paused && pairing->joins_paused))
            break;
    }
    return frame;
}

static size_t count_groups(const BcPythonTrace *trace, const Pairing *pairing)
{
    size_t groups = 0;
    for (size_t frame = 0; frame < count_frames(trace); frame = end_of_group(trace, frame, pairing))
        groups++;
    return groups;
}

/* CPython 3.9 does not link a generator that throw() passes through to its caller. */
static size_t find_cut(const BcPythonTrace *trace)
{
    size_t frame = count_frames(trace);
    while (frame && trace->frames[frame - 1].is_paused)
        frame--;
    return frame < count_frames(trace) ? frame : 0;
}

/* From 3.12, a generator that yields can drop its caller while it is still the current frame. */
static bool is_unlinked(const BcPythonTrace *trace)
{
    const size_t count = count_frames(trace);
    return trace->end == BC_PYTHON_WHOLE && count && !trace->frames[count - 1].is_entry;
}

static bool pair(Calls calls, const BcPythonTrace *trace, Pairing *pairing)
{
    *pairing = (Pairing){0};
    const size_t entries = count_groups(trace, pairing);
    pairing->joins_paused = calls.count < entries;
    pairing->cut_at = calls.count != entries ? find_cut(trace) : 0;
    const size_t groups = pairing->groups = count_groups(trace, pairing);
    if (is_unlinked(trace))
        return false;
    if (trace->end != BC_PYTHON_WHOLE || pairing->cut_at)
        return calls.count;
    if (trace->may_lack_root && calls.count > groups)
        return false;

    /* In the time between the two, the inner frames are the ones to have changed. */
    if (trace->is_approximate && (calls.are_all || calls.count > groups)) {
        pairing->groups = MIN(groups, calls.count);
        pairing->skipped_groups = groups - pairing->groups;
        pairing->skipped_calls = calls.count - pairing->groups;
        return groups;
    }
    if (calls.count == groups + 1 && calls.innermost <= MAX_PROLOGUE_DEPTH) {
        pairing->skipped_calls = 1;
        return true;
    }
    return calls.are_all ? calls.count == groups : calls.count <= groups;
}

static void add(BcWeave *self, BcStrandKind kind, size_t index)
{
    self->strands[self->count++] = (BcStrand){kind, index};
}

/* A call whose group has no function stays a native frame, so it returns whether it had one. */
static bool add_group(BcWeave *self, const BcPythonTrace *trace, const Pairing *pairing,
                      size_t *frame)
{
    const size_t before = self->count;
    for (const size_t end = end_of_group(trace, *frame, pairing); *frame < end; ++*frame)
        if (trace->frames[*frame].function)
            add(self, BC_STRAND_PYTHON, *frame);
    return self->count > before;
}

static void interleave(BcWeave *self, const uint8_t *roles, size_t n_native,
                       const BcPythonTrace *trace, Pairing pairing)
{
    size_t frame = 0;
    while (pairing.skipped_groups--)
        frame = end_of_group(trace, frame, &pairing);

    const bool is_too_deep = pairing.groups && trace->end == BC_PYTHON_TOO_DEEP;
    for (size_t i = 0; i < n_native && (pairing.groups || !is_too_deep); i++) {
        if (roles[i] & BC_NATIVE_AWAITS_GIL && !self->awaits_gil) {
            self->awaits_gil = true;
            add(self, BC_STRAND_GIL, 0);
        }
        bool is_replaced = false;
        if (roles[i] & BC_NATIVE_EVALUATES && pairing.skipped_calls) {
            pairing.skipped_calls--;
        } else if (roles[i] & BC_NATIVE_EVALUATES && pairing.groups) {
            pairing.groups--;
            is_replaced = add_group(self, trace, &pairing, &frame);
        }
        if (!is_replaced)
            add(self, BC_STRAND_NATIVE, i);
    }

    /* Their calls lie beyond the end of a truncated native stack. */
    while (pairing.groups--)
        add_group(self, trace, &pairing, &frame);
    if (is_too_deep)
        self->end = BC_STACK_END_DEPTH_LIMIT;
}

void bc_weave(BcWeave *self, const uint8_t *roles, size_t n_native, BcStackEnd end,
              const BcPythonTrace *trace)
{
    const Calls calls = count_calls(roles, n_native, end);
    Pairing pairing = {0};
    if (!trace || trace->end == BC_PYTHON_FAILED) {
        self->outcome = calls.count ? BC_WEAVE_UNREAD : BC_WEAVE_NO_PYTHON;
    } else if (!calls.count && (calls.are_all || !trace->n_frames)) {
        self->outcome = BC_WEAVE_NO_PYTHON;
    } else if (pair(calls, trace, &pairing)) {
        self->outcome = BC_WEAVE_DONE;
    } else {
        self->outcome = BC_WEAVE_UNFIT;
        pairing = (Pairing){0};
    }
    self->end = end;
    self->awaits_gil = false;
    self->count = 0;
    interleave(self, roles, n_native, trace, pairing);
}
