#include "common/analysis/call-profile.h"

#include "common/base/span.h"
#include "common/model/large-array.h"

#include <stdlib.h>

#define BLOCK_STACKS 256

/* Returns the sum, with the stacks that the filters drop. Most stacks have no weight, and which do
 * is more than a CPU can predict, so those are first listed without a branch. */
static uint64_t scatter(const uint32_t *of_stack, const uint64_t *weights, size_t count,
                        uint64_t unit, uint64_t *by_path)
{
    uint64_t sum = 0;
    uint32_t listed[BLOCK_STACKS] = {0};
    for (size_t first = 0; first < count; first += BLOCK_STACKS) {
        size_t n_listed = 0;
        for (size_t stack = first; stack < MIN(first + BLOCK_STACKS, count); stack++) {
            listed[n_listed] = (uint32_t)stack;
            n_listed += weights[stack] != 0;
        }
        for (size_t i = 0; i < n_listed; i++) {
            const uint32_t stack = listed[i];
            sum += weights[stack];
            if (of_stack[stack] != BC_NO_INDEX)
                by_path[of_stack[stack]] += weights[stack] * unit;
        }
    }
    return sum * unit;
}

/* Paths are depth first, so a path's total is the difference of two running sums. Adding each to
 * its parent instead would wait for the store before, nearly every time. */
static void sum_upwards(const BcCallPaths *paths, uint64_t *weights)
{
    const size_t count = paths->n_paths;
    uint64_t sum = 0;
    for (size_t i = count; i--;)
        weights[i] = sum += weights[i];
    for (size_t i = 0; i < count; i++)
        weights[i] -= weights[paths->paths[i].end];
}

/* With a zero after the last path, for sum_upwards(). */
static uint64_t *weights_new(const BcCallPaths *paths)
{
    return bc_large_array_new((size_t)paths->n_paths + 1, sizeof(uint64_t));
}

BcCallProfile *bc_call_profile_new(BcReport *report, BcCallPaths *paths, BcMeasure measure,
                                   BcStackWeights weights)
{
    BcCallProfile *self = g_atomic_rc_box_new(BcCallProfile);
    *self = (BcCallProfile){
        .report = bc_report_ref(report),
        .measure = measure,
        .paths = bc_call_paths_ref(paths),
        .totals = weights_new(paths),
        .waiting_ns = measure == BC_MEASURE_BOTH ? weights_new(paths) : NULL,
    };
    if (measure != BC_MEASURE_CPU) {
        self->unfiltered =
            scatter(paths->of_stack, weights.blocked_ns, paths->n_stacks + 1, 1, self->totals);
        self->stackless_ns = weights.blocked_ns[paths->n_stacks];
    }
    if (self->waiting_ns)
        memcpy(self->waiting_ns, self->totals, paths->n_paths * sizeof *self->totals);
    if (measure != BC_MEASURE_WAITING) {
        const uint64_t period_ns = bc_report_sample_period_ns(report);
        self->unfiltered += scatter(paths->of_stack, weights.samples, paths->n_stacks,
                                    measure == BC_MEASURE_CPU ? 1 : period_ns, self->totals);
    }
    sum_upwards(paths, self->totals);
    if (self->waiting_ns)
        sum_upwards(paths, self->waiting_ns);
    return self;
}

BcCallProfile *bc_call_profile_ref(BcCallProfile *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear(void *data)
{
    BcCallProfile *self = data;
    g_free(self->waiting_ns);
    g_free(self->totals);
    bc_call_paths_unref(self->paths);
    bc_report_unref(self->report);
}

void bc_call_profile_unref(BcCallProfile *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

uint64_t bc_call_profile_waiting_ns(const BcCallProfile *self, uint32_t path)
{
    if (self->waiting_ns)
        return self->waiting_ns[path];
    return self->measure == BC_MEASURE_WAITING ? self->totals[path] : 0;
}

static uint64_t less_children(const BcCallPath *paths, const uint64_t *weights, uint32_t path)
{
    uint64_t weight = weights[path];
    for (uint32_t child = path + 1; child < paths[path].end; child = paths[child].end)
        weight -= weights[child];
    return weight;
}

uint64_t bc_call_profile_self(const BcCallProfile *self, uint32_t path)
{
    return less_children(self->paths->paths, self->totals, path);
}

GArray *bc_call_profile_list_leaves(const BcCallProfile *self)
{
    GArray *leaves = g_array_new(false, false, sizeof(BcCallLeaf));
    BC_FOR_EACH_WEIGHTED_PATH (i, self) {
        BcCallLeaf leaf = {i, bc_call_profile_self(self, i)};
        if (!leaf.weight)
            continue;
        if (self->measure != BC_MEASURE_CPU)
            leaf.waiting_ns =
                less_children(self->paths->paths, self->waiting_ns ?: self->totals, i);
        g_array_append_val(leaves, leaf);
    }
    return leaves;
}

bool bc_call_profile_is_match(const BcCallProfile *self, const BcMatches *matches,
                              uint32_t function)
{
    if (!matches || function == BC_NO_INDEX)
        return false;
    if (function < bc_call_function_no_stack(self->report))
        return bc_matches_has_function(matches, function);
    return bc_matches_has_name(matches, bc_call_function(self->report, function)->name);
}

uint64_t bc_call_profile_weigh_matches(const BcCallProfile *self, const BcMatches *matches)
{
    uint64_t weight = 0;
    for (uint32_t i = 1; i < self->paths->n_paths;) {
        const BcCallPath *path = &self->paths->paths[i];
        if (self->totals[i] && !bc_call_profile_is_match(self, matches, path->function)) {
            i++;
            continue;
        }
        weight += self->totals[i];
        i = path->end;
    }
    return weight;
}

static int heaviest_first(const void *a, const void *b, void *data)
{
    const uint64_t *totals = data;
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    if (totals[left] != totals[right])
        return totals[left] > totals[right] ? -1 : 1;
    return (left > right) - (left < right);
}

/* Returns the weight that a path must now exceed to be worth adding. */
static uint64_t keep_heaviest(const BcCallProfile *self, GArray *found, size_t limit)
{
    g_array_sort_with_data(found, heaviest_first, self->totals);
    if (found->len <= limit)
        return 0;
    g_array_set_size(found, (guint)limit);
    return self->totals[g_array_index(found, uint32_t, limit - 1)];
}

/* A matching function, and the path that shows it best. */
typedef struct {
    uint64_t self; /* over all its paths */
    uint64_t path_self;
    uint64_t path_total;
    uint32_t path;
} Found;

static int most_self_first(const void *a, const void *b)
{
    const Found *left = a, *right = b;
    if (left->self != right->self)
        return left->self > right->self ? -1 : 1;
    return (left->path_total < right->path_total) - (left->path_total > right->path_total);
}

static GArray *list_matching_functions(const BcCallProfile *self, const BcMatches *matches,
                                       size_t limit)
{
    const size_t count = bc_call_function_count(self->report);
    g_autofree Found *found = g_new0(Found, count);
    BC_FOR_EACH_WEIGHTED_PATH (i, self) {
        if (!bc_call_profile_is_match(self, matches, self->paths->paths[i].function))
            continue;
        Found *best = &found[self->paths->paths[i].function];
        const uint64_t own = bc_call_profile_self(self, i);
        best->self += own;
        if (own > best->path_self || (!best->self && self->totals[i] > best->path_total))
            *best = (Found){best->self, own, self->totals[i], i};
    }
    qsort(found, count, sizeof *found, most_self_first);
    GArray *paths = g_array_new(false, false, sizeof(uint32_t));
    for (size_t i = 0; i < MIN(count, limit) && found[i].path; i++)
        g_array_append_val(paths, found[i].path);
    return paths;
}

GArray *bc_call_profile_list_matches(const BcCallProfile *self, const BcMatches *matches,
                                     bool once_each, size_t limit)
{
    if (once_each)
        return list_matching_functions(self, matches, limit);
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    uint64_t threshold = 0;
    BC_FOR_EACH_WEIGHTED_PATH (i, self) {
        if (self->totals[i] <= threshold ||
            !bc_call_profile_is_match(self, matches, self->paths->paths[i].function))
            continue;
        g_array_append_val(found, i);
        if (found->len / 2 >= limit)
            threshold = keep_heaviest(self, found, limit);
    }
    keep_heaviest(self, found, limit);
    return found;
}
