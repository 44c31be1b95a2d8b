#include "common/analysis/meanwhile.h"

#include "common/analysis/paths.h"
#include "common/analysis/samples.h"
#include "common/analysis/stack-summary.h"
#include "common/base/intern.h"
#include "common/model/search.h"

/* A wait to explain. Each waker's are sorted by start and searched as a tree, in which the middle
 * one of any stretch knows how far that stretch reaches. */
typedef struct {
    BcSpan span;
    int64_t reach_ns;
    int64_t waker;
    uint32_t wait;
} Target;

typedef struct {
    GArray *targets;
    BcPaths *paths;
    int64_t sample_ns;
    BcIntern *keys; /* (wait, stack and whether it waited there) */
    GArray *sums_ns;

    const BcReport *report;
    size_t n_frames;        /* 0 to keep whole stacks apart */
    GHashTable *by_summary; /* the first stack that had it */
    GHashTable *by_stack;   /* the same, so that each is summarized once */
} Search;

static int by_waker_and_start(const void *a, const void *b)
{
    const Target *left = a;
    const Target *right = b;
    if (left->waker != right->waker)
        return left->waker < right->waker ? -1 : 1;
    return (left->span.start_ns > right->span.start_ns) -
           (left->span.start_ns < right->span.start_ns);
}

static Target *targets_of(const Search *self, int64_t waker, size_t *count)
{
    Target *all = (Target *)self->targets->data;
    const size_t first = BC_COUNT_UP_TO(all, self->targets->len, waker, waker - 1);
    *count = BC_COUNT_UP_TO(all, self->targets->len, waker, waker) - first;
    return all + first;
}

static int64_t set_reach(Target *targets, size_t count)
{
    if (!count)
        return 0;
    Target *middle = &targets[count / 2];
    const int64_t before_ns = set_reach(targets, count / 2);
    const int64_t after_ns = set_reach(middle + 1, count - count / 2 - 1);
    const int64_t others_ns = MAX(before_ns, after_ns);
    return middle->reach_ns = MAX(middle->span.end_ns, others_ns);
}

/* The stack that stands for all that count as one with `stack`. */
static uint32_t merge(Search *self, uint32_t stack)
{
    stack = bc_paths_merge(self->paths, stack);
    if (!self->n_frames)
        return stack;
    void *key = GUINT_TO_POINTER(stack), *first;
    if (g_hash_table_lookup_extended(self->by_stack, key, NULL, &first))
        return GPOINTER_TO_UINT(first);
    g_autofree char *summary = bc_stack_summarize(self->report, stack, self->n_frames);
    if (!g_hash_table_lookup_extended(self->by_summary, summary, NULL, &first)) {
        first = key;
        g_hash_table_insert(self->by_summary, g_steal_pointer(&summary), first);
    }
    g_hash_table_insert(self->by_stack, key, first);
    return GPOINTER_TO_UINT(first);
}

static void credit(Search *self, const Target *target, BcActivity activity)
{
    const uint64_t stack = merge(self, activity.stack);
    const uint32_t id =
        bc_intern_add(self->keys, (BcPair){target->wait, stack << 1 | activity.is_wait}, NULL);
    g_array_set_size(self->sums_ns, bc_intern_count(self->keys) + 1);
    int64_t *sum_ns = &g_array_index(self->sums_ns, int64_t, id);
    *sum_ns = MIN(*sum_ns + activity.ns, bc_span_length_ns(target->span));
}

static void credit_overlaps(Search *self, const Target *targets, size_t count, BcSpan span,
                            BcActivity activity)
{
    const Target *middle = &targets[count / 2];
    if (!count || middle->reach_ns <= span.start_ns)
        return;
    credit_overlaps(self, targets, count / 2, span, activity);
    if (middle->span.start_ns >= span.end_ns)
        return;
    const int64_t overlap_ns = bc_span_length_ns(bc_span_clip(span, middle->span));
    activity.ns = activity.is_wait ? overlap_ns : self->sample_ns;
    if (overlap_ns)
        credit(self, middle, activity);
    credit_overlaps(self, middle + 1, count - count / 2 - 1, span, activity);
}

static void take_sample(const BcSampleRow *sample, void *data)
{
    size_t count;
    const Target *targets = targets_of(data, sample->thread, &count);
    credit_overlaps(data, targets, count, (BcSpan){sample->time_ns, sample->time_ns + 1},
                    (BcActivity){sample->stack});
}

static void take_wait(const BcWait *wait, void *data)
{
    size_t count;
    const Target *targets = targets_of(data, wait->thread, &count);
    credit_overlaps(data, targets, count, wait->span, (BcActivity){wait->stack, true});
}

static void keep_if_heavy(BcMeanwhile *self, BcActivity activity)
{
    size_t place = self->count;
    for (; place && self->heaviest[place - 1].ns < activity.ns; place--)
        if (place < BC_MEANWHILE_STACKS)
            self->heaviest[place] = self->heaviest[place - 1];
    if (place < BC_MEANWHILE_STACKS)
        self->heaviest[place] = activity;
    self->count = MIN(self->count + 1, BC_MEANWHILE_STACKS);
}

/* Returns the wakers, over the time that the waits cover. */
static BcSelection *choose_targets(Search *self, BcReport *report, const BcWait *waits,
                                   size_t n_waits)
{
    BcSelection *wakers = bc_selection_new(report);
    BcSpan hull = {INT64_MAX, 0};
    for (uint32_t i = 0; i < n_waits; i++) {
        const BcWait *wait = &waits[i];
        if (!bc_wait_has_recorded_waker(report, wait))
            continue;
        g_array_append_vals(self->targets, &(Target){wait->span, 0, wait->waker.thread, i}, 1);
        bc_selection_add_thread(wakers, wait->waker.thread);
        hull =
            (BcSpan){MIN(hull.start_ns, wait->span.start_ns), MAX(hull.end_ns, wait->span.end_ns)};
    }
    bc_selection_set_range(wakers, hull);

    g_array_sort(self->targets, by_waker_and_start);
    for (size_t i = 0, count; i < self->targets->len; i += count) {
        Target *targets = targets_of(self, g_array_index(self->targets, Target, i).waker, &count);
        set_reach(targets, count);
    }
    return wakers;
}

BcMeanwhile *bc_meanwhile_find_summarized(BcReport *report, const BcWait *waits, size_t n_waits,
                                          size_t n_frames, BcProgress *progress)
{
    g_autoptr(GHashTable) by_summary = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(Target));
    g_autoptr(BcPaths) paths = bc_paths_new(report);
    g_autoptr(BcIntern) keys = bc_intern_new();
    g_autoptr(GArray) sums_ns = g_array_new(false, true, sizeof(int64_t));
    Search search = {targets,  paths,      bc_report_sample_period_ns(report),
                     keys,     sums_ns,    report,
                     n_frames, by_summary, by_stack};

    g_autoptr(BcSelection) wakers = choose_targets(&search, report, waits, n_waits);
    if (!bc_samples_visit(wakers, take_sample, &search, progress) ||
        !bc_waits_visit(wakers, take_wait, &search, progress))
        return NULL;

    BcMeanwhile *found = g_new0(BcMeanwhile, n_waits + 1);
    for (uint32_t id = 1; id <= bc_intern_count(keys); id++) {
        const BcPair key = bc_intern_key(keys, id);
        keep_if_heavy(&found[key.a],
                      (BcActivity){key.b >> 1, key.b & 1, g_array_index(sums_ns, int64_t, id)});
    }
    return found;
}

BcMeanwhile *bc_meanwhile_find(BcReport *report, const BcWait *waits, size_t n_waits,
                               BcProgress *progress)
{
    return bc_meanwhile_find_summarized(report, waits, n_waits, 0, progress);
}
