#include "common/analysis/call-profile.h"

#include "common/base/span.h"

static void add_leaves(BcCallProfile *self, const uint64_t *weights, size_t count, uint64_t unit,
                       bool is_waiting)
{
    for (size_t stack = 0; stack < count; stack++) {
        if (!weights[stack])
            continue;
        const BcCallLeaf leaf = {self->paths->of_stack[stack], is_waiting, weights[stack] * unit};
        self->unfiltered += leaf.weight;
        if (leaf.path == BC_NO_INDEX)
            continue;
        g_array_append_val(self->leaves, leaf);
        self->totals[leaf.path] += leaf.weight;
        if (is_waiting && self->waiting_ns)
            self->waiting_ns[leaf.path] += leaf.weight;
    }
}

static void sum_upwards(const BcCallPaths *paths, uint64_t *weights)
{
    for (uint32_t i = paths->n_paths - 1; i > 0; i--)
        if (weights[i])
            weights[paths->paths[i].parent] += weights[i];
}

BcCallProfile *bc_call_profile_new(BcReport *report, BcCallPaths *paths, BcMeasure measure,
                                   BcStackWeights weights)
{
    BcCallProfile *self = g_atomic_rc_box_new(BcCallProfile);
    *self = (BcCallProfile){
        .report = bc_report_ref(report),
        .measure = measure,
        .paths = bc_call_paths_ref(paths),
        .totals = g_new0(uint64_t, paths->n_paths),
        .waiting_ns = measure == BC_MEASURE_BOTH ? g_new0(uint64_t, paths->n_paths) : NULL,
        .leaves = g_array_new(false, false, sizeof(BcCallLeaf)),
    };
    const uint32_t sample_hz = bc_report_info(report)->sample_hz;
    if (measure == BC_MEASURE_CPU)
        add_leaves(self, weights.samples, paths->n_stacks, 1, false);
    else if (measure == BC_MEASURE_BOTH && sample_hz)
        add_leaves(self, weights.samples, paths->n_stacks, BC_NS_PER_S / sample_hz, false);
    if (measure != BC_MEASURE_CPU) {
        add_leaves(self, weights.blocked_ns, paths->n_stacks + 1, 1, true);
        self->stackless_ns = weights.blocked_ns[paths->n_stacks];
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
    g_array_unref(self->leaves);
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

/* By function: its heaviest path, or 0. */
static uint32_t *heaviest_paths(const BcCallProfile *self)
{
    uint32_t *heaviest = g_new0(uint32_t, bc_call_function_count(self->report));
    BC_FOR_EACH_WEIGHTED_PATH (i, self) {
        uint32_t *best = &heaviest[self->paths->paths[i].function];
        if (!*best || self->totals[i] > self->totals[*best])
            *best = i;
    }
    return heaviest;
}

GArray *bc_call_profile_list_matches(const BcCallProfile *self, const BcMatches *matches,
                                     bool once_each, size_t limit)
{
    g_autofree uint32_t *heaviest = once_each ? heaviest_paths(self) : NULL;
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    uint64_t threshold = 0;
    BC_FOR_EACH_WEIGHTED_PATH (i, self) {
        const uint32_t function = self->paths->paths[i].function;
        if (self->totals[i] <= threshold || (heaviest && heaviest[function] != i) ||
            !bc_call_profile_is_match(self, matches, function))
            continue;
        g_array_append_val(found, i);
        if (found->len / 2 >= limit)
            threshold = keep_heaviest(self, found, limit);
    }
    keep_heaviest(self, found, limit);
    return found;
}
