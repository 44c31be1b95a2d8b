#include "common/analysis/difference.h"

#include <math.h>
#include <stdio.h>

/* A report has thousands of functions, so the usual two would let dozens through by chance. */
#define NOISE_DEVIATIONS 3

/* A callee with this share of a call's change explains it. */
#define EXPLAINING_SHARE 0.75

static int64_t to_ns(double ns)
{
    return llround(MIN(ns, 2.0 * BC_MAX_TIME_NS));
}

/* A count of samples has a variance equal to its mean. That mean is estimated from both sides
 * together, or else a function that one side never sampled would seem certain there. */
static double variance_of(const double ns[BC_N_SIDES], const double period_ns[BC_N_SIDES])
{
    if (period_ns[BC_BEFORE] > 0 && period_ns[BC_AFTER] > 0)
        return ns[BC_BEFORE] * period_ns[BC_AFTER] + ns[BC_AFTER] * period_ns[BC_BEFORE];
    return MAX(ns[BC_BEFORE], ns[BC_AFTER]) * (period_ns[BC_BEFORE] + period_ns[BC_AFTER]);
}

BcDifference bc_difference_of(BcReading reading, const BcComparedTimes *times)
{
    double ns[BC_N_SIDES], period_ns[BC_N_SIDES];
    for (BcSide i = 0; i < BC_N_SIDES; i++) {
        const BcComparedSide *side = &reading.comparison->sides[i];
        const double scale =
            reading.per_second ? (double)BC_NS_PER_S / (double)MAX(side->duration_ns, 1) : 1;
        ns[i] = scale * (double)times->ns[i][reading.measure];
        period_ns[i] = scale * (double)side->period_ns[reading.measure];
    }
    BcDifference self = {to_ns(ns[BC_BEFORE]), to_ns(ns[BC_AFTER])};
    self.change_ns = self.after_ns - self.before_ns;
    self.noise_ns = to_ns(NOISE_DEVIATIONS * sqrt(variance_of(ns, period_ns)));
    self.is_noise = ABS(self.change_ns) <= self.noise_ns;
    return self;
}

BcDifference bc_difference_in_all(BcReading reading)
{
    return bc_difference_of(reading, &bc_comparison_call(reading.comparison, 0)->total);
}

BcComparedTimes bc_comparison_own_times(const BcComparison *self, uint32_t call)
{
    BcComparedTimes own = bc_comparison_call(self, call)->total;
    for (uint32_t child = bc_comparison_call(self, call)->first_child; child;
         child = bc_comparison_call(self, child)->next_sibling)
        for (BcSide side = 0; side < BC_N_SIDES; side++)
            for (BcMeasure measure = 0; measure < BC_N_COMPARED_MEASURES; measure++)
                own.ns[side][measure] -= bc_comparison_call(self, child)->total.ns[side][measure];
    return own;
}

static bool is_spread(BcReading reading, const BcComparedCall *call)
{
    const BcDifference whole = bc_difference_of(reading, &call->total);
    if (whole.is_noise)
        return false;
    for (uint32_t child = call->first_child; child;) {
        const BcComparedCall *callee = bc_comparison_call(reading.comparison, child);
        const double part_ns = (double)bc_difference_of(reading, &callee->total).change_ns;
        if (part_ns / (double)whole.change_ns >= EXPLAINING_SHARE)
            return false;
        child = callee->next_sibling;
    }
    return true;
}

/* By function. A wait's callees are the runtime's and the kernel's, and say nothing. Use g_free().
 */
static bool *find_spread_changes(BcReading reading)
{
    bool *spread = g_new0(bool, reading.comparison->functions->len + 1);
    for (uint32_t i = 1; reading.measure == BC_MEASURE_CPU && i < reading.comparison->calls->len;
         i++) {
        const BcComparedCall *call = bc_comparison_call(reading.comparison, i);
        spread[call->function] |= is_spread(reading, call);
    }
    return spread;
}

enum {
    GROUP_UNCHANGED,
    GROUP_NOISE,
    GROUP_SPREAD,
    GROUP_OWN,
};

typedef struct {
    uint32_t function;
    const char *name;
    int64_t keys[3]; /* the highest first */
} Rank;

static int by_keys(const void *a, const void *b)
{
    const Rank *left = a, *right = b;
    for (size_t i = 0; i < G_N_ELEMENTS(left->keys); i++)
        if (left->keys[i] != right->keys[i])
            return left->keys[i] > right->keys[i] ? -1 : 1;
    return strcmp(left->name, right->name);
}

static Rank rank_of(BcReading reading, uint32_t id, bool has_spread_change)
{
    const BcComparedFunction *function = bc_comparison_function(reading.comparison, id);
    const BcDifference own = bc_difference_of(reading, &function->own);
    const BcDifference total = bc_difference_of(reading, &function->total);
    if (own.is_noise && !total.is_noise && has_spread_change)
        return (Rank){id, function->name, {GROUP_SPREAD, ABS(total.change_ns)}};
    const int small = own.change_ns ? GROUP_NOISE : GROUP_UNCHANGED;
    return (Rank){id,
                  function->name,
                  {own.is_noise ? small : GROUP_OWN, ABS(own.change_ns), ABS(total.change_ns)}};
}

GArray *bc_difference_rank(BcReading reading, size_t *n_changed)
{
    g_autofree bool *spread = find_spread_changes(reading);
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(Rank));
    size_t changed = 0;
    for (uint32_t i = 0; i < reading.comparison->functions->len; i++) {
        const BcComparedTimes *total = &bc_comparison_function(reading.comparison, i)->total;
        if (!total->ns[BC_BEFORE][reading.measure] && !total->ns[BC_AFTER][reading.measure])
            continue;
        const Rank rank = rank_of(reading, i, spread[i]);
        changed += rank.keys[0] != GROUP_UNCHANGED;
        g_array_append_val(ranks, rank);
    }
    if (n_changed)
        *n_changed = changed;
    g_array_sort(ranks, by_keys);
    GArray *functions = g_array_sized_new(false, false, sizeof(uint32_t), ranks->len);
    for (size_t i = 0; i < ranks->len; i++)
        g_array_append_val(functions, g_array_index(ranks, Rank, i).function);
    return functions;
}

BcQuantity bc_difference_change_text(BcDifference self)
{
    BcQuantity change = {"0"};
    if (self.change_ns)
        g_snprintf(change.text, sizeof change.text, "%c%s", self.change_ns > 0 ? '+' : '-',
                   bc_quantity_duration(ABS(self.change_ns)).text);
    return change;
}

BcQuantity bc_difference_ratio_text(BcDifference self)
{
    if (!self.change_ns)
        return (BcQuantity){"0%"};
    if (!self.before_ns || !self.after_ns)
        return self.after_ns ? (BcQuantity){"new"} : (BcQuantity){"gone"};
    BcQuantity ratio = {{self.change_ns > 0 ? '+' : '-'}};
    const double percent = 100 * fabs((double)self.change_ns) / (double)self.before_ns;
    g_ascii_formatd(ratio.text + 1, sizeof ratio.text - 1, percent < 10 ? "%.1f" : "%.0f", percent);
    g_strlcat(ratio.text, "%", sizeof ratio.text);
    return ratio;
}

char *bc_difference_describe(BcReading reading, const BcComparedTimes *times)
{
    const BcDifference self = bc_difference_of(reading, times);
    return g_strdup_printf(
        "%s, then %s%s: %s (%s)%s", bc_quantity_duration_or_0(self.before_ns).text,
        bc_quantity_duration_or_0(self.after_ns).text, reading.per_second ? " per second" : "",
        bc_difference_change_text(self).text, bc_difference_ratio_text(self).text,
        self.is_noise && self.change_ns ? ", within sampling noise" : "");
}
