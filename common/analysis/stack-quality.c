#include "common/analysis/stack-quality.h"

#include "common/analysis/samples.h"
#include "common/base/intern.h"
#include "common/model/stacks.h"

typedef struct {
    GArray *faults;
    BcIntern *keys;      /* (module, end); the report keeps equal text at one address */
    GArray *last_stacks; /* for each fault, the stack that was last counted in it, plus one */
} Blame;

static Blame blame_start(GArray *faults)
{
    return (Blame){faults, bc_intern_new(), g_array_new(false, true, sizeof(uint32_t))};
}

static void blame_add(Blame *self, const BcFunction *function, uint32_t end, uint32_t stack,
                      uint64_t samples)
{
    bool added;
    const uint32_t i =
        bc_intern_add(self->keys, (BcPair){(uintptr_t)function->module, end}, &added) - 1;
    if (added) {
        g_array_append_vals(self->faults, &(BcStackFault){function->module, function->kind, end},
                            1);
        g_array_set_size(self->last_stacks, i + 1);
    }
    if (g_array_index(self->last_stacks, uint32_t, i) != stack + 1)
        g_array_index(self->faults, BcStackFault, i).samples += samples;
    g_array_index(self->last_stacks, uint32_t, i) = stack + 1;
}

static int most_samples_first(const void *a, const void *b)
{
    const uint64_t left = ((const BcStackFault *)a)->samples;
    const uint64_t right = ((const BcStackFault *)b)->samples;
    return (left < right) - (left > right);
}

static void blame_finish(Blame *self)
{
    g_array_sort(self->faults, most_samples_first);
    bc_intern_free(self->keys);
    g_array_unref(self->last_stacks);
}

static bool *find_unnamed(const BcFunction *functions, size_t count)
{
    bool *unnamed = g_new(bool, count);
    for (size_t i = 0; i < count; i++)
        unnamed[i] = i == BC_FUNCTION_UNKNOWN || bc_function_is_unnamed(&functions[i]);
    return unnamed;
}

static void judge_stacks(BcStackQuality *self, const BcReport *report, const uint64_t *counts)
{
    size_t n_stacks, n_functions, n_locations;
    const BcStackNode *nodes = bc_report_stacks(report, &n_stacks);
    const BcFunction *functions = bc_report_functions(report, &n_functions);
    g_autofree bool *is_unnamed = find_unnamed(functions, n_functions);
    Blame cut = blame_start(self->cut), unnamed = blame_start(self->unnamed);

    for (uint32_t stack = 0; stack < n_stacks; stack++) {
        if (!counts[stack])
            continue;
        bool is_named = true;
        uint32_t function = BC_FUNCTION_UNKNOWN;
        for (uint32_t node = stack; node != BC_NO_INDEX; node = nodes[node].parent) {
            function = bc_report_frame_locations(report, nodes[node].frame, &n_locations)->function;
            is_named &= !is_unnamed[function];
            if (is_unnamed[function])
                blame_add(&unnamed, &functions[function], 0, stack, counts[stack]);
        }
        self->samples += counts[stack];
        self->named += is_named ? counts[stack] : 0;
        if (bc_stack_end_is_truncated(nodes[stack].end))
            blame_add(&cut, &functions[function], nodes[stack].end, stack, counts[stack]);
        else
            self->whole += counts[stack];
    }
    blame_finish(&cut);
    blame_finish(&unnamed);
}

BcStackQuality *bc_stack_quality_new(const BcSelection *selection, BcProgress *progress)
{
    g_autofree uint64_t *counts = bc_samples_count_by_stack(selection, progress);
    if (!counts)
        return NULL;
    BcStackQuality *self = g_new0(BcStackQuality, 1);
    self->cut = g_array_new(false, false, sizeof(BcStackFault));
    self->unnamed = g_array_new(false, false, sizeof(BcStackFault));
    judge_stacks(self, bc_selection_report(selection), counts);
    return self;
}

void bc_stack_quality_free(BcStackQuality *self)
{
    g_array_unref(self->cut);
    g_array_unref(self->unnamed);
    g_free(self);
}
