#include "target/sources/perf/cgroups.h"

#include "target/subject/procfs.h"

#include <unistd.h>

#define CONTROLLER "perf_event"

void bc_perf_cgroups_keep_out(BcPerfCgroups *self, uint32_t pid)
{
    BcPerfTask *leader = bc_perf_tasks_get(self->roots->scene->tasks, pid, pid);
    leader->is_kept_out = true;
    leader->found_ns = bc_source_now_ns(self->roots->source);
}

bool bc_perf_cgroups_follow(BcPerfCgroups *self, const BcCgroup *cgroup)
{
    if (!self->roots->scene->plan->follows_cgroups)
        return false;
    g_autofree char *folder = bc_cgroup_folder_of(bc_cgroup_path(cgroup), CONTROLLER);
    if (!folder || !bc_perf_event_set_open_cgroup(self->roots->events, folder))
        return false;
    bc_perf_cgroups_keep_out(self, getpid());
    self->paths = self->paths ?: g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(self->paths, g_strdup(bc_cgroup_path(cgroup)));
    return true;
}

static bool covers(const BcPerfCgroups *self, const char *path)
{
    for (size_t i = 0; i < self->paths->len; i++)
        if (bc_cgroup_path_is_within(path, self->paths->pdata[i]))
            return true;
    return false;
}

static void join(BcPerfCgroups *self, BcPerfTask *task)
{
    if (!bc_perf_tasks_is_traced(self->roots->scene->tasks, task))
        task->state = BC_PERF_TASK_UNSEEN;
    bc_perf_task_join_cgroup(task);
    task->found_ns = bc_source_now_ns(self->roots->source);
}

/* It is to be given events of its own, which must not be taken for repeats. */
static void uncover(BcPerfTask *task)
{
    if (!task->is_in_cgroup)
        return;
    task->is_in_cgroup = false;
    task->cover = BC_PERF_COVER_NONE;
    g_clear_pointer(&task->event_ids, g_free);
}

/* A thread can be moved apart from its process. Under v1, /proc shows one at the root as soon as
 * it starts to exit. */
static bool has_thread_outside(const BcPerfCgroups *self, uint32_t pid, const GArray *tids,
                               bool *has_thread_inside)
{
    for (size_t i = 0; i < tids->len; i++) {
        const uint32_t tid = g_array_index(tids, uint32_t, i);
        g_autofree char *path = bc_cgroup_path_of_process(tid, CONTROLLER);
        BcProcStat stat;
        if (path && covers(self, path))
            *has_thread_inside = true;
        else if (bc_procfs_stat(pid, tid, &stat) && !stat.is_exiting)
            return true;
    }
    return false;
}

bool bc_perf_cgroups_add_member(BcPerfCgroups *self, uint32_t pid)
{
    if (!self->paths)
        return false;
    g_autoptr(GArray) tids = bc_procfs_threads(pid);
    bool has_thread_inside = false;
    const bool is_covered = !has_thread_outside(self, pid, tids, &has_thread_inside);
    if (is_covered && !has_thread_inside)
        return true;
    for (size_t i = 0; i < tids->len; i++) {
        BcPerfTask *task =
            bc_perf_tasks_get(self->roots->scene->tasks, pid, g_array_index(tids, uint32_t, i));
        if (is_covered)
            join(self, task);
        else
            uncover(task);
    }
    self->has_strays |= !is_covered;
    return is_covered;
}

void bc_perf_cgroups_describe(const BcPerfCgroups *self, BcCatalog *catalog)
{
    if (self->has_strays)
        bc_catalog_add_note(catalog,
                            "some samples or brief processes may be missing: a process was not in "
                            "the cgroup for its perf_event controller, and had to be looked for",
                            "the bpf back end does not need that controller");
}

void bc_perf_cgroups_clear(BcPerfCgroups *self)
{
    g_clear_pointer(&self->paths, g_ptr_array_unref);
}
