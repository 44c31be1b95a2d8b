/* Percentiles come from a sparse histogram, so memory does not grow with the number of waits. */
#include "common/analysis/latency.h"

#include "common/analysis/waits.h"
#include "common/base/intern.h"
#include "common/model/tally.h"

/* Latencies share a bucket where this many of their leading bits agree. */
#define SIGNIFICANT_BITS 6

typedef struct {
    uint32_t thread;
    uint64_t count;
    int64_t longest_ns;
} Bucket;

typedef struct {
    BcLatency latency;
    int64_t total_ns;
    uint64_t passed; /* on the way down to the percentile */
} Sum;

typedef struct {
    BcSpan range;
    Sum *sums;      /* by thread */
    BcIntern *keys; /* (thread, rounded latency) */
    GArray *buckets;
} Histogram;

bool bc_latency_is_recorded(const BcReport *report)
{
    size_t count;
    const BcCheckRow *checks = bc_report_checks(report, &count);
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(checks[i].name, "wakers") && !checks[i].ok)
            return false;
    return bc_report_info(report)->has_switches && !bc_report_info(report)->has_sampled_states;
}

static uint64_t round_down(uint64_t ns)
{
    const int dropped = MAX(64 - __builtin_clzll(ns | 1) - SIGNIFICANT_BITS, 0);
    return ns >> dropped << dropped;
}

static void add_wait(const BcWait *wait, void *data)
{
    Histogram *self = data;
    const int64_t woken_ns = wait->span.end_ns, ns = wait->latency_ns;
    if (!wait->ended || ns < 0 || woken_ns >= self->range.end_ns)
        return;
    Sum *sum = &self->sums[wait->thread];
    if (!sum->latency.count++ || ns > bc_span_length_ns(sum->latency.worst))
        sum->latency.worst = (BcSpan){woken_ns, woken_ns + ns};
    sum->total_ns = bc_sum_ns(sum->total_ns, ns);

    bool added;
    const uint32_t id = bc_intern_add(self->keys, (BcPair){wait->thread, round_down(ns)}, &added);
    if (added)
        g_array_append_vals(self->buckets, &(Bucket){wait->thread}, 1);
    Bucket *bucket = &g_array_index(self->buckets, Bucket, id - 1);
    bucket->count++;
    bucket->longest_ns = MAX(bucket->longest_ns, ns);
}

static int longest_first(const void *a, const void *b)
{
    const int64_t left = ((const Bucket *)a)->longest_ns, right = ((const Bucket *)b)->longest_ns;
    return (left < right) - (left > right);
}

static void find_percentiles(Histogram *self)
{
    g_array_sort(self->buckets, longest_first);
    for (size_t i = 0; i < self->buckets->len; i++) {
        const Bucket *bucket = &g_array_index(self->buckets, Bucket, i);
        Sum *sum = &self->sums[bucket->thread];
        if (sum->passed <= sum->latency.count / 100)
            sum->latency.p99_ns = bucket->longest_ns;
        sum->passed += bucket->count;
    }
}

BcLatency *bc_latency_measure(const BcSelection *selection, BcProgress *progress)
{
    const BcReport *report = bc_selection_report(selection);
    size_t n_threads;
    bc_report_threads(report, &n_threads);
    g_autofree Sum *sums = g_new0(Sum, n_threads + 1);
    g_autoptr(BcIntern) keys = bc_intern_new();
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(Bucket));
    Histogram histogram = {bc_selection_range(selection), sums, keys, buckets};
    if (bc_latency_is_recorded(report) &&
        !bc_waits_visit(selection, add_wait, &histogram, progress))
        return NULL;
    find_percentiles(&histogram);

    BcLatency *latencies = g_new0(BcLatency, n_threads + 1);
    for (size_t i = 0; i < n_threads; i++) {
        latencies[i] = sums[i].latency;
        latencies[i].mean_ns = sums[i].total_ns / (int64_t)MAX(latencies[i].count, 1);
    }
    return latencies;
}
