#include "common/analysis/stalls.h"

#include "common/analysis/paths.h"
#include "common/base/intern.h"

#include <string.h>

#define SHORTEST_UNUSUAL_NS BC_NS_PER_MS
#define N_BUCKETS 48 /* lengths by power of two, up to days */

/* With the median rounded up to a power of two, this is 8 to 16 times the median. */
#define UNUSUAL_FACTOR 8

/* Short waits often have no stack, which would hide how short a stack's usual wait is. So they
 * count towards each stack of their thread that they outnumber by this much. */
#define STACKLESS_MAJORITY 10

/* With fewer joins than this, the first waits for all the work and the rest for none. */
#define FEWEST_HABITUAL_JOINS 32

/* The groups share this many single waits, which bounds memory. */
#define WAITS_TO_KEEP 200000
#define MOST_KEPT_IN_GROUP 100
#define FEWEST_KEPT_IN_GROUP 10 /* where the share is smaller, only stalls keep any */

typedef enum {
    CALL_OTHER,
    CALL_LOCK,
    CALL_JOIN,
    CALL_EXIT,
} Call;

/* The waits of one thread in one stack. */
typedef struct {
    uint64_t count;
    uint32_t buckets[N_BUCKETS];
    int64_t usual_ns;
    Call call;
    uint32_t groups[BC_WAIT_NOT_ENDED + 1]; /* by kind: its place plus one, or 0 */
} Site;

typedef struct {
    BcReport *report;
    BcPaths *paths;
    BcIntern *site_keys; /* (thread, stack) */
    GArray *sites;
    GArray *groups;
    BcWaitTotals *totals;
    uint8_t *calls; /* by stack: its Call plus one, or 0 until it is needed */
} Grouping;

static uint32_t site_id(Grouping *self, const BcWait *wait)
{
    bool added;
    const BcPair key = {wait->thread, bc_paths_merge(self->paths, wait->stack)};
    const uint32_t id = bc_intern_add(self->site_keys, key, &added);
    if (added)
        g_array_set_size(self->sites, id + 1);
    return id;
}

static Site *site_at(const Grouping *self, uint32_t id)
{
    return &g_array_index(self->sites, Site, id);
}

static void measure_wait(const BcWait *wait, void *data)
{
    Site *site = site_at(data, site_id(data, wait));
    const unsigned bucket = g_bit_storage(wait->whole_ns);
    site->count++;
    site->buckets[MIN(bucket, N_BUCKETS - 1)]++;
}

static bool mentions(char **names, const char *const *signs)
{
    for (; *names; names++)
        for (const char *const *sign = signs; *sign; sign++)
            if (strstr(*names, *sign))
                return true;
    return false;
}

static Call call_in(Grouping *self, uint32_t stack)
{
    static const char *const locks[] = {
        "mutex_lock",
        "mutex_timedlock",
        "mutex_clocklock",
        "lll_lock_wait",
        "pthread_rwlock_",
        "rwsem_down",
        "lock_contended",
        "lock_slow",
        "LockSlow",
        "sys_flock",
        "fcntl_setlk",
        "futex_lock_pi",
        NULL,
    };
    static const char *const joins[] = {
        "pthread_join",
        "pthread_clockjoin",
        "pthread_timedjoin",
        "thrd_join",
        "wait4",
        "waitid",
        "waitpid",
        NULL,
    };
    static const char *const exits[] = {"do_exit_[k]", NULL};
    if (stack == BC_NO_INDEX)
        return CALL_OTHER;
    if (!self->calls[stack]) {
        g_auto(GStrv) names = bc_paths_frame_names(self->report, stack);
        Call call = CALL_OTHER;
        if (mentions(names, locks))
            call = CALL_LOCK;
        else if (mentions(names, joins))
            call = CALL_JOIN;
        else if (mentions(names, exits))
            call = CALL_EXIT;
        self->calls[stack] = call + 1;
    }
    return self->calls[stack] - 1;
}

static void judge_site(Grouping *self, uint32_t id)
{
    const BcPair key = bc_intern_key(self->site_keys, id);
    Site *site = site_at(self, id);
    const Site *stackless =
        site_at(self, bc_intern_find(self->site_keys, (BcPair){key.a, BC_NO_INDEX}));
    if (stackless->count < STACKLESS_MAJORITY * site->count)
        stackless = site_at(self, 0);

    unsigned median = 0;
    for (uint64_t seen = 0; median < N_BUCKETS - 1; median++) {
        seen += (uint64_t)site->buckets[median] + stackless->buckets[median];
        if (2 * seen >= site->count + stackless->count)
            break;
    }
    site->usual_ns = INT64_C(1) << median;
    site->call = call_in(self, key.b);
}

static BcWaitKind kind_of(Grouping *self, const Site *site, const BcWait *wait)
{
    if (!wait->ended)
        return BC_WAIT_NOT_ENDED;
    if (wait->waker.kind == BC_WAKER_TIMER)
        return BC_WAIT_ON_TIMER;
    if (!bc_wait_has_recorded_waker(self->report, wait))
        return BC_WAIT_ROUTINE;
    if (site->call == CALL_LOCK)
        return BC_WAIT_ON_LOCK;
    const bool is_long =
        wait->whole_ns >= MAX(UNUSUAL_FACTOR * site->usual_ns, SHORTEST_UNUSUAL_NS);

    /* In a stripped C library a join has no name, but its waker is in the kernel's exit. */
    if (site->call == CALL_JOIN || call_in(self, wait->waker.stack) == CALL_EXIT)
        return is_long && site->count >= FEWEST_HABITUAL_JOINS ? BC_WAIT_UNUSUAL : BC_WAIT_ON_EXIT;
    return is_long ? BC_WAIT_UNUSUAL : BC_WAIT_ROUTINE;
}

static int64_t length_at(const GArray *waits, size_t i)
{
    return bc_span_length_ns(g_array_index(waits, BcWait, i).span);
}

/* For every wait of a group but its first. */
static void keep_wait(const Grouping *self, BcWaitGroup *group, const BcWait *wait)
{
    const size_t share = WAITS_TO_KEEP / self->sites->len;
    const size_t limit = CLAMP(share, FEWEST_KEPT_IN_GROUP, MOST_KEPT_IN_GROUP);
    if (share < limit && !bc_wait_kind_is_stall(group->kind))
        return;
    if (!group->waits) {
        group->waits = g_array_new(false, false, sizeof(BcWait));
        g_array_append_val(group->waits, group->longest);
    }
    size_t place = group->waits->len;
    while (place && length_at(group->waits, place - 1) < bc_span_length_ns(wait->span))
        place--;
    if (place == limit)
        return;
    g_array_set_size(group->waits, MIN(group->waits->len, limit - 1));
    g_array_insert_vals(group->waits, place, wait, 1);
}

static void clear_group(void *group)
{
    g_clear_pointer(&((BcWaitGroup *)group)->waits, g_array_unref);
}

static void group_wait(const BcWait *wait, void *data)
{
    Grouping *self = data;
    Site *site = site_at(self, site_id(self, wait));
    const BcWaitKind kind = kind_of(self, site, wait);
    if (!site->groups[kind]) {
        g_array_append_vals(self->groups, &(BcWaitGroup){kind, .usual_ns = site->usual_ns}, 1);
        site->groups[kind] = self->groups->len;
    }

    BcWaitGroup *group = &g_array_index(self->groups, BcWaitGroup, site->groups[kind] - 1);
    if (group->totals.count)
        keep_wait(self, group, wait);
    if (bc_span_length_ns(wait->span) > bc_span_length_ns(group->longest.span))
        group->longest = *wait;
    bc_wait_totals_add(&group->totals, wait);
    bc_wait_totals_add(self->totals, wait);
}

static int stalls_first(const void *a, const void *b)
{
    const BcWaitGroup *left = a;
    const BcWaitGroup *right = b;
    if (bc_wait_kind_is_stall(left->kind) != bc_wait_kind_is_stall(right->kind))
        return bc_wait_kind_is_stall(left->kind) ? -1 : 1;
    return (left->totals.blocked_ns < right->totals.blocked_ns) -
           (left->totals.blocked_ns > right->totals.blocked_ns);
}

GArray *bc_stalls_group_waits(const BcSelection *selection, BcWaitTotals *totals,
                              BcProgress *progress)
{
    BcReport *report = bc_selection_report(selection);
    g_autoptr(BcPaths) paths = bc_paths_new(report);
    g_autoptr(BcIntern) site_keys = bc_intern_new();
    g_autoptr(GArray) sites = g_array_new(false, true, sizeof(Site)); /* the first stays empty */
    g_autoptr(GArray) groups = g_array_new(false, true, sizeof(BcWaitGroup));
    g_array_set_clear_func(groups, clear_group);
    size_t n_stacks;
    bc_report_stacks(report, &n_stacks);
    g_autofree uint8_t *calls = g_new0(uint8_t, n_stacks);
    *totals = (BcWaitTotals){0};
    Grouping grouping = {report, paths, site_keys, sites, groups, totals, calls};

    if (!bc_waits_visit(selection, measure_wait, &grouping, progress))
        return NULL;
    for (uint32_t id = 1; id < sites->len; id++)
        judge_site(&grouping, id);
    if (!bc_waits_visit(selection, group_wait, &grouping, progress))
        return NULL;
    g_array_sort(groups, stalls_first);
    return g_steal_pointer(&groups);
}

char *bc_wait_group_name_waker(const BcReport *report, const BcWaitGroup *group)
{
    if (group->kind == BC_WAIT_NOT_ENDED)
        return g_strdup("not woken");
    return bc_waker_name(report, &group->longest.waker);
}
