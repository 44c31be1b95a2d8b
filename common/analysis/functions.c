#include "common/analysis/functions.h"

#include "common/model/stacks.h"

#include <string.h>

typedef struct {
    uint64_t total;
    uint64_t self;
    uint64_t waiting_ns;
    uint32_t counted_until; /* paths before this are inside one that `total` already has */
} Sum;

/* Paths must come depth first. */
static void add_once(Sum *sum, const BcCallProfile *profile, uint32_t path)
{
    if (path < sum->counted_until)
        return;
    sum->counted_until = profile->paths->paths[path].end;
    sum->total += profile->totals[path];
    sum->waiting_ns += bc_call_profile_waiting_ns(profile, path);
}

static GArray *collect(const Sum *sums, const BcReport *report, BcFunctionOrder order)
{
    GArray *weights = g_array_new(false, false, sizeof(BcFunctionWeight));
    const size_t count = bc_call_function_count(report);
    for (uint32_t i = 0; i < count; i++) {
        const BcFunctionWeight weight = {i, .total = sums[i].total, .self = sums[i].self,
                                         .waiting_ns = sums[i].waiting_ns};
        if (weight.total)
            g_array_append_val(weights, weight);
    }
    bc_functions_sort(weights, report, order, false);
    return weights;
}

GArray *bc_functions_list(const BcCallProfile *profile)
{
    const BcCallPath *paths = profile->paths->paths;
    g_autofree Sum *sums = g_new0(Sum, bc_call_function_count(profile->report));
    BC_FOR_EACH_WEIGHTED_PATH (i, profile) {
        add_once(&sums[paths[i].function], profile, i);
        sums[paths[i].function].self += bc_call_profile_self(profile, i);
    }

    /* Hiding all its callees leaves it weight of its own, which must not go missing. */
    if (!sums[BC_FUNCTION_TRUNCATED].self)
        sums[BC_FUNCTION_TRUNCATED].total = 0;
    return collect(sums, profile->report, BC_ORDER_SELF);
}

GArray *bc_functions_weigh(const BcReport *report, const BcCallTree *tree)
{
    return bc_functions_list(bc_call_tree_profile(tree));
}

void bc_functions_find_neighbours(const BcCallProfile *profile, uint32_t function, GArray **callers,
                                  GArray **callees)
{
    const BcCallPath *paths = profile->paths->paths;
    const size_t count = bc_call_function_count(profile->report);
    g_autofree Sum *above = g_new0(Sum, count);
    g_autofree Sum *below = g_new0(Sum, count);
    BC_FOR_EACH_WEIGHTED_PATH (i, profile) {
        const uint32_t caller = paths[paths[i].parent].function;
        if (paths[i].function == function && caller != BC_NO_INDEX)
            add_once(&above[caller], profile, i);
        if (caller == function)
            add_once(&below[paths[i].function], profile, i);
    }
    *callers = collect(above, profile->report, BC_ORDER_TOTAL);
    *callees = collect(below, profile->report, BC_ORDER_TOTAL);
}

typedef struct {
    const BcReport *report;
    BcFunctionOrder order;
    int sign;
} Sorting;

static int highest_first(uint64_t left, uint64_t right)
{
    return (left < right) - (left > right);
}

static int compare_by(BcFunctionOrder order, const BcFunctionWeight *left,
                      const BcFunctionWeight *right, const BcReport *report)
{
    switch (order) {
    case BC_ORDER_SELF:
        return highest_first(left->self, right->self);
    case BC_ORDER_TOTAL:
        return highest_first(left->total, right->total);
    case BC_ORDER_WAITING:
        return highest_first(left->waiting_ns, right->waiting_ns);
    case BC_ORDER_RUNNING:
        return highest_first(left->total - left->waiting_ns, right->total - right->waiting_ns);
    case BC_ORDER_NAME:
    case BC_ORDER_MODULE:
        break;
    }
    const BcFunction *first = bc_call_function(report, left->function);
    const BcFunction *second = bc_call_function(report, right->function);
    return order == BC_ORDER_NAME ? strcmp(first->name, second->name)
                                  : strcmp(first->module, second->module);
}

static int compare(const void *a, const void *b, void *data)
{
    static const BcFunctionOrder ties[] = {BC_ORDER_SELF, BC_ORDER_TOTAL, BC_ORDER_NAME};
    const Sorting *sorting = data;
    int result = sorting->sign * compare_by(sorting->order, a, b, sorting->report);
    for (size_t i = 0; !result && i < G_N_ELEMENTS(ties); i++)
        result = compare_by(ties[i], a, b, sorting->report);
    return result;
}

void bc_functions_sort(GArray *weights, const BcReport *report, BcFunctionOrder order,
                       bool reversed)
{
    g_array_sort_with_data(weights, compare, &(Sorting){report, order, reversed ? -1 : 1});
}
