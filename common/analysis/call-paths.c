#include "common/analysis/call-paths.h"

#include "common/base/intern.h"
#include "common/model/stacks.h"

#define ROOT 0
#define STEPS_PER_CHECK 16384

uint32_t bc_call_function_no_stack(const BcReport *report)
{
    size_t count;
    bc_report_functions(report, &count);
    return (uint32_t)count;
}

uint32_t bc_call_function_hidden(const BcReport *report)
{
    return bc_call_function_no_stack(report) + 1;
}

size_t bc_call_function_count(const BcReport *report)
{
    return (size_t)bc_call_function_no_stack(report) + BC_N_STAND_INS;
}

const BcFunction *bc_call_function(const BcReport *report, uint32_t function)
{
    static const BcFunction stand_ins[BC_N_STAND_INS] = {{"[no stack]", ""}, {"[hidden]", ""}};
    size_t count;
    const BcFunction *functions = bc_report_functions(report, &count);
    return function < count ? &functions[function] : &stand_ins[function - count];
}

typedef struct {
    uint32_t function;
    uint32_t parent;
    uint32_t first_child; /* or ROOT */
} DraftPath;

/* The tree in order of discovery. Most paths are only children, and those need no hashing. */
typedef struct {
    GArray *paths;
    BcIntern *keys; /* (parent, function) of each later child, to a place in `later` */
    GArray *later;
} Draft;

static Draft draft_start(size_t likely_paths)
{
    const Draft self = {g_array_sized_new(false, false, sizeof(DraftPath), (guint)likely_paths),
                        bc_intern_new(), g_array_new(false, false, sizeof(uint32_t))};
    g_array_append_vals(self.paths, &(DraftPath){BC_NO_INDEX, BC_NO_INDEX}, 1);
    return self;
}

static void draft_clear(Draft *self)
{
    g_array_unref(self->paths);
    bc_intern_free(self->keys);
    g_array_unref(self->later);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

static DraftPath *draft_at(const Draft *self, uint32_t path)
{
    return &g_array_index(self->paths, DraftPath, path);
}

static uint32_t child_for(Draft *self, uint32_t parent, uint32_t function)
{
    const uint32_t first = draft_at(self, parent)->first_child, fresh = self->paths->len;
    if (first == ROOT) {
        draft_at(self, parent)->first_child = fresh;
    } else if (draft_at(self, first)->function == function) {
        return first;
    } else {
        bool added;
        const uint32_t id = bc_intern_add(self->keys, (BcPair){parent, function}, &added);
        if (!added)
            return g_array_index(self->later, uint32_t, id - 1);
        g_array_append_val(self->later, fresh);
    }
    g_array_append_vals(self->paths, &(DraftPath){function, parent}, 1);
    return fresh;
}

/* Numbers the paths depth first. Takes `of_stack`, which has the draft's numbers. */
static BcCallPaths *draft_finish(const Draft *draft, uint32_t *of_stack, size_t n_stacks)
{
    const uint32_t count = draft->paths->len;
    BcCallPath *paths = g_new(BcCallPath, count);

    /* First how many paths are below each, and then its number. */
    g_autofree uint32_t *places = g_new0(uint32_t, count);
    for (uint32_t i = count - 1; i > ROOT; i--)
        places[draft_at(draft, i)->parent] += places[i] + 1;

    /* Until its children are all placed, a path's `end` is where the next one goes. */
    paths[ROOT] = (BcCallPath){BC_NO_INDEX, BC_NO_INDEX, 1};
    places[ROOT] = ROOT;
    for (uint32_t i = 1; i < count; i++) {
        const uint32_t parent = places[draft_at(draft, i)->parent], place = paths[parent].end;
        paths[parent].end += places[i] + 1;
        paths[place] = (BcCallPath){draft_at(draft, i)->function, parent, place + 1};
        places[i] = place;
    }
    for (size_t i = 0; i <= n_stacks; i++)
        if (of_stack[i] != BC_NO_INDEX)
            of_stack[i] = places[of_stack[i]];

    BcCallPaths *self = g_atomic_rc_box_new(BcCallPaths);
    *self = (BcCallPaths){paths, count, of_stack, n_stacks};
    return self;
}

static bool is_cancelled(BcProgress *progress, size_t done, size_t total)
{
    return done % STEPS_PER_CHECK == 0 && !bc_progress_step(progress, done, total);
}

BcCallPaths *bc_call_paths_new(const BcReport *report, BcProgress *progress)
{
    size_t n_stacks;
    const BcStackNode *stacks = bc_report_stacks(report, &n_stacks);
    g_auto(Draft) draft = draft_start(n_stacks);
    g_autofree uint32_t *of_stack = g_new(uint32_t, n_stacks + 1);
    for (size_t i = 0; i < n_stacks; i++) {
        if (is_cancelled(progress, i, n_stacks))
            return NULL;
        uint32_t path = ROOT;
        if (stacks[i].parent != BC_NO_INDEX)
            path = of_stack[stacks[i].parent];
        else if (stacks[i].is_truncated)
            path = child_for(&draft, ROOT, BC_FUNCTION_TRUNCATED);
        size_t count;
        const BcLocation *locations = bc_report_frame_locations(report, stacks[i].frame, &count);
        for (size_t depth = 0; depth < count; depth++)
            path = child_for(&draft, path, locations[depth].function);
        of_stack[i] = path;
    }
    of_stack[n_stacks] = child_for(&draft, ROOT, bc_call_function_no_stack(report));
    return draft_finish(&draft, g_steal_pointer(&of_stack), n_stacks);
}

static bool is_focus(BcFilter filter)
{
    return filter.kind == BC_FILTER_FOCUS_FUNCTION || filter.kind == BC_FILTER_FOCUS_MODULE ||
           filter.kind == BC_FILTER_FOCUS_KERNEL;
}

static bool is_named(BcFilter filter, const BcReport *report, uint32_t function)
{
    switch (filter.kind) {
    case BC_FILTER_FOCUS_FUNCTION:
    case BC_FILTER_HIDE_FUNCTION:
        return function == filter.function;
    case BC_FILTER_FOCUS_MODULE:
    case BC_FILTER_HIDE_MODULE:
        return g_str_equal(bc_call_function(report, function)->module,
                           bc_call_function(report, filter.function)->module);
    case BC_FILTER_FOCUS_KERNEL:
    case BC_FILTER_HIDE_KERNEL:
        return bc_call_function(report, function)->kind == BC_MODULE_KERNEL;
    case BC_FILTER_COLLAPSE_RECURSION:
        break;
    }
    return false;
}

/* Where a call of `function` goes, given where its caller went. */
static uint32_t place_call(Draft *draft, BcFilter filter, uint32_t caller, uint32_t function,
                           bool named)
{
    bool is_skipped = named;
    if (is_focus(filter))
        is_skipped = caller == ROOT && !named;
    else if (filter.kind == BC_FILTER_COLLAPSE_RECURSION)
        is_skipped = draft_at(draft, caller)->function == function;
    return is_skipped ? caller : child_for(draft, caller, function);
}

BcCallPaths *bc_call_paths_filter(const BcCallPaths *self, const BcReport *report, BcFilter filter,
                                  BcProgress *progress)
{
    const size_t n_functions = bc_call_function_count(report);
    g_autofree bool *named = g_new0(bool, n_functions);
    for (uint32_t i = 0; i < n_functions; i++)
        named[i] = is_named(filter, report, i);

    g_auto(Draft) draft = draft_start(self->n_paths);
    g_autofree uint32_t *moved = g_new0(uint32_t, self->n_paths);
    for (uint32_t i = 1; i < self->n_paths; i++) {
        if (is_cancelled(progress, i - 1, self->n_paths))
            return NULL;
        const BcCallPath *path = &self->paths[i];
        moved[i] =
            place_call(&draft, filter, moved[path->parent], path->function, named[path->function]);
    }

    moved[ROOT] =
        is_focus(filter) ? BC_NO_INDEX : child_for(&draft, ROOT, bc_call_function_hidden(report));
    uint32_t *of_stack = g_new(uint32_t, self->n_stacks + 1);
    for (size_t i = 0; i <= self->n_stacks; i++) {
        const uint32_t old = self->of_stack[i];
        of_stack[i] = old == BC_NO_INDEX ? old : moved[old] ?: moved[ROOT];
    }
    return draft_finish(&draft, of_stack, self->n_stacks);
}

BcCallPaths *bc_call_paths_ref(BcCallPaths *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear(void *data)
{
    BcCallPaths *self = data;
    g_free(self->paths);
    g_free(self->of_stack);
}

void bc_call_paths_unref(BcCallPaths *self)
{
    g_atomic_rc_box_release_full(self, clear);
}
