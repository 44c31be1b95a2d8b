#include "target/record/membership.h"

#include "target/subject/procfs.h"

#define POLL_INTERVAL_MS 20
#define FOLLOWED_INTERVAL_NS (200 * BC_NS_PER_MS)

/* A large cgroup is read less often, so that reading takes one part in this many of our time. */
#define REST_FACTOR 20

/* An engine makes its cgroup in one hierarchy of v1 after another. */
#define MAKING_NS (2 * BC_NS_PER_S)

#define MAX_RESIDENT_SCANS 8
#define MAX_ANCESTORS 64

typedef enum {
    UNKNOWN,
    RECORDED,
    RESIDENT, /* it was there before, or descends from one that was, and stays out */
} Standing;

typedef struct {
    BcCgroup *cgroup;
    bool only_newcomers;
    bool is_followed;    /* by the source itself */
    int64_t added_ns;    /* to the source */
    GHashTable *members; /* Standing by pid, as last read; NULL before the first update */
} Group;

struct BcMembership {
    BcSource *source;
    GPtrArray *groups;
    int64_t due_ns;
    bool has_leavers;
    bool has_hidden;
    GAsyncQueue *noticed; /* pids that were first recorded since the last update */
};

static void free_group(void *data)
{
    Group *group = data;
    bc_cgroup_free(group->cgroup);
    g_clear_pointer(&group->members, g_hash_table_unref);
    g_free(group);
}

BcMembership *bc_membership_new(BcSource *source)
{
    BcMembership *self = g_new(BcMembership, 1);
    *self = (BcMembership){source, g_ptr_array_new_with_free_func(free_group), INT64_MAX};
    self->noticed = g_async_queue_new();
    return self;
}

void bc_membership_free(BcMembership *self)
{
    g_ptr_array_unref(self->groups);
    g_async_queue_unref(self->noticed);
    g_free(self);
}

void bc_membership_add(BcMembership *self, const BcCgroup *cgroup, bool only_newcomers)
{
    Group *group = g_new(Group, 1);
    self->due_ns = bc_source_now_ns(self->source);
    *group = (Group){bc_cgroup_copy(cgroup), only_newcomers};
    g_ptr_array_add(self->groups, group);
}

void bc_membership_notice(BcMembership *self, const BcEvent *event)
{
    if (event->kind == BC_EVENT_TASK && event->tid && event->tid == event->task.pid &&
        !(event->tid & BC_ID_HIDDEN))
        g_async_queue_push(self->noticed, GUINT_TO_POINTER(event->tid));
}

int64_t bc_membership_wait_ns(const BcMembership *self)
{
    return self->groups->len ? MAX(self->due_ns - bc_source_now_ns(self->source), 0) : INT64_MAX;
}

static Standing standing_in(GHashTable *members, uint32_t pid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(members, GUINT_TO_POINTER(pid)));
}

static void keep_out(const BcMembership *self, uint32_t pid)
{
    if (self->source->methods->keep_out)
        self->source->methods->keep_out(self->source, pid);
}

/* The source follows the forks of those that it knows. Others may have forked meanwhile. */
static void find_residents(const BcMembership *self, Group *group)
{
    bool has_found = true;
    for (int scan = 0; has_found && scan < MAX_RESIDENT_SCANS; scan++) {
        g_autoptr(GArray) pids = bc_cgroup_list_processes(group->cgroup);
        has_found = false;
        for (size_t i = 0; i < pids->len; i++) {
            const uint32_t pid = g_array_index(pids, uint32_t, i);
            if (g_hash_table_insert(group->members, GUINT_TO_POINTER(pid),
                                    GUINT_TO_POINTER(RESIDENT))) {
                keep_out(self, pid);
                has_found = true;
            }
        }
    }
}

/* Of one that is new in the list. One that has gone is nobody's loss, and may be a resident's. */
static Standing judge(const Group *group, uint32_t pid)
{
    BcProcStat stat;
    for (int i = 0; group->only_newcomers && pid && i < MAX_ANCESTORS; i++) {
        if (!bc_procfs_stat(pid, pid, &stat))
            return RESIDENT;
        pid = stat.parent_pid;
        if (standing_in(group->members, pid))
            return standing_in(group->members, pid);
    }
    return RECORDED;
}

static void admit(const BcMembership *self, const Group *group, uint32_t pid, Standing standing,
                  GArray *found)
{
    /* Such a source saw the forks, and so knows an orphan's descent better than /proc does. */
    if (group->only_newcomers && group->is_followed)
        return;
    if (standing == RESIDENT) {
        keep_out(self, pid);
        return;
    }
    self->source->methods->add_root(self->source, pid);
    g_array_append_val(found, pid);
}

/* A reading can miss a process that is moving between two cgroups below ours. */
static bool has_left(const Group *group, uint32_t pid)
{
    BcProcStat stat;
    if (!bc_procfs_stat(pid, pid, &stat) || stat.is_exiting || stat.state == BC_STATE_ABSENT)
        return false;
    g_autoptr(GArray) pids = bc_cgroup_list_processes(group->cgroup);
    for (size_t i = 0; i < pids->len; i++)
        if (g_array_index(pids, uint32_t, i) == pid)
            return false;
    return bc_procfs_stat(pid, pid, &stat) && !stat.is_exiting;
}

static void follow_if_left(BcMembership *self, const Group *group, GHashTable *present, void *pid)
{
    if (g_hash_table_contains(present, pid) || !has_left(group, GPOINTER_TO_UINT(pid)))
        return;
    self->source->methods->add_root(self->source, GPOINTER_TO_UINT(pid));
    self->has_leavers = true;
}

static void follow_leavers(BcMembership *self, const Group *group, GHashTable *present)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, group->members);
    for (void *pid, *standing; g_hash_table_iter_next(&iter, &pid, &standing);)
        if (GPOINTER_TO_UINT(standing) == RECORDED)
            follow_if_left(self, group, present, pid);
    for (int count = g_async_queue_length(self->noticed); count > 0; count--) {
        void *pid = g_async_queue_pop(self->noticed);
        if (self->groups->len == 1)
            follow_if_left(self, group, present, pid);
    }
}

static void compare(BcMembership *self, Group *group, const GArray *pids, GArray *found)
{
    GHashTable *present = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < pids->len; i++) {
        const uint32_t pid = g_array_index(pids, uint32_t, i);
        Standing standing = standing_in(group->members, pid);
        if (!standing) {
            standing = judge(group, pid);
            admit(self, group, pid, standing, found);
        }
        g_hash_table_insert(present, GUINT_TO_POINTER(pid), GUINT_TO_POINTER(standing));
    }
    follow_leavers(self, group, present);
    g_hash_table_unref(group->members);
    group->members = present;
}

/* Returns how long it can wait. */
static int64_t update_group(BcMembership *self, Group *group, GArray *found)
{
    BcSource *source = self->source;
    const bool is_new = !group->members;
    if (is_new) {
        group->members = g_hash_table_new(NULL, NULL);
        group->added_ns = bc_source_now_ns(source);
    }
    if (is_new && group->only_newcomers)
        find_residents(self, group);
    if (!group->is_followed && source->methods->follow_cgroup &&
        (is_new || bc_source_now_ns(source) - group->added_ns < MAKING_NS))
        group->is_followed = source->methods->follow_cgroup(source, group->cgroup);

    const int64_t start_ns = bc_source_now_ns(source);
    g_autoptr(GArray) pids = bc_cgroup_list_visible(group->cgroup, &self->has_hidden);
    const int64_t rest_ns = (bc_source_now_ns(source) - start_ns) * REST_FACTOR;
    compare(self, group, pids, found);
    return MAX(rest_ns,
               group->is_followed ? FOLLOWED_INTERVAL_NS : POLL_INTERVAL_MS * BC_NS_PER_MS);
}

GArray *bc_membership_update(BcMembership *self)
{
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    int64_t wait_ns = BC_NS_PER_S;
    for (size_t i = 0; i < self->groups->len; i++) {
        const int64_t group_wait_ns = update_group(self, self->groups->pdata[i], found);
        wait_ns = MIN(wait_ns, group_wait_ns);
    }
    self->due_ns = bc_source_now_ns(self->source) + wait_ns;
    return found;
}

void bc_membership_describe(const BcMembership *self, BcCatalog *catalog)
{
    bool polls = false;
    for (size_t i = 0; i < self->groups->len; i++)
        polls |= !((const Group *)self->groups->pdata[i])->is_followed;
    if (polls)
        bc_catalog_add_note(
            catalog,
            "a process that entered the cgroup from outside lacks its start, and a brief one may "
            "be missing: the member list was read about every " G_STRINGIFY(POLL_INTERVAL_MS) " ms",
            "record as root on the host, with the bpf back end, or with perf and a cgroup that has "
            "the perf_event controller");
    if (self->has_hidden)
        bc_catalog_add_note(catalog,
                            "some of the cgroup's processes are missing, or have no pid and no "
                            "names: they are outside the collector's pid namespace",
                            "record on the host, or from a container that has --pid=host");
    if (self->has_leavers)
        bc_catalog_add_note(catalog, "a process left the cgroup, and was still recorded afterwards",
                            "");
}
