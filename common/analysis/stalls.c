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

/* The waits of one thread in one stack. */
typedef struct {
    uint64_t count;
    uint32_t buckets[N_BUCKETS];
    int64_t unusual_ns;
    bool is_lock;
} Site;

typedef struct {
    BcReport *report;
    BcPaths *paths;
    BcIntern *site_keys; /* (thread, stack) */
    GArray *sites;
    BcIntern *group_keys; /* (site, kind) */
    GArray *groups;
    BcWaitTotals *totals;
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

static bool takes_lock(const BcReport *report, uint32_t stack)
{
    static const char *const signs[] = {
        "mutex_lock",      "mutex_timedlock", "mutex_clocklock", "lll_lock_wait",
        "pthread_rwlock_", "rwsem_down",      "lock_contended",  "lock_slow",
        "LockSlow",        "sys_flock",       "fcntl_setlk",     "futex_lock_pi",
    };
    g_auto(GStrv) names = bc_paths_frame_names(report, stack);
    for (char **name = names; *name; name++)
        for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
            if (strstr(*name, signs[i]))
                return true;
    return false;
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
    site->unusual_ns = MAX((int64_t)UNUSUAL_FACTOR << median, SHORTEST_UNUSUAL_NS);
    site->is_lock = takes_lock(self->report, key.b);
}

static BcWaitKind kind_of(const Grouping *self, const Site *site, const BcWait *wait)
{
    if (!wait->ended)
        return BC_WAIT_NOT_ENDED;
    if (wait->waker.kind == BC_WAKER_TIMER)
        return BC_WAIT_ON_TIMER;
    if (!bc_wait_has_recorded_waker(self->report, wait))
        return BC_WAIT_ROUTINE;
    if (site->is_lock)
        return BC_WAIT_ON_LOCK;
    return wait->whole_ns >= site->unusual_ns ? BC_WAIT_UNUSUAL : BC_WAIT_ROUTINE;
}

static void group_wait(const BcWait *wait, void *data)
{
    Grouping *self = data;
    const uint32_t site = site_id(self, wait);
    const BcWaitKind kind = kind_of(self, site_at(self, site), wait);
    bool added;
    const uint32_t id = bc_intern_add(self->group_keys, (BcPair){site, kind}, &added);
    if (added)
        g_array_append_vals(self->groups, &(BcWaitGroup){kind}, 1);

    BcWaitGroup *group = &g_array_index(self->groups, BcWaitGroup, id - 1);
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
    g_autoptr(BcIntern) group_keys = bc_intern_new();
    g_autoptr(GArray) sites = g_array_new(false, true, sizeof(Site)); /* the first stays empty */
    g_autoptr(GArray) groups = g_array_new(false, true, sizeof(BcWaitGroup));
    *totals = (BcWaitTotals){0};
    Grouping grouping = {report, paths, site_keys, sites, group_keys, groups, totals};

    if (!bc_waits_visit(selection, measure_wait, &grouping, progress))
        return NULL;
    for (uint32_t id = 1; id < sites->len; id++)
        judge_site(&grouping, id);
    if (!bc_waits_visit(selection, group_wait, &grouping, progress))
        return NULL;
    g_array_sort(groups, stalls_first);
    return g_steal_pointer(&groups);
}
