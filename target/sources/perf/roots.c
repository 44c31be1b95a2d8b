#include "target/sources/perf/roots.h"

#include "common/base/error.h"
#include "target/subject/procfs.h"

#include <errno.h>

/* Only a thread that was missed can have a child that is missed, so a few are enough even where new
 * threads never stop coming. */
#define MAX_SEARCHES 4

#define RECHECK_AFTER_NS (50 * BC_NS_PER_MS)

typedef struct {
    uint32_t tid;
    enum bc_left_as left_as;
} Missed;

static void open_events(BcPerfRoots *self, BcPerfTask *task)
{
    task->has_events = true;
    const int errnum = bc_perf_event_set_open_thread(self->events, task->tid, false);
    if (errnum && errnum != ESRCH) {
        self->n_refused++;
        self->refusal_errno = errnum;
    }

    /* Nothing will be heard of it, so the state that /proc gave the recorder would last for ever.
     */
    const BcPerfPlan *plan = self->scene->plan;
    if (errnum && plan->events[plan->lives_role].reach == BC_PERF_ON_TASKS) {
        const Missed missed = {task->tid, errnum == ESRCH ? BC_LEFT_DEAD : BC_LEFT_UNKNOWN};
        self->missed = self->missed ?: g_array_new(false, false, sizeof(Missed));
        g_array_append_val(self->missed, missed);
    }
}

/* Returns whether it found a new thread. */
static bool search(BcPerfRoots *self, uint32_t pid)
{
    bool has_found = false;
    g_autoptr(GArray) tids = bc_procfs_threads(pid);
    for (size_t i = 0; i < tids->len; i++) {
        BcPerfTask *task =
            bc_perf_tasks_get(self->scene->tasks, pid, g_array_index(tids, uint32_t, i));
        if (task->has_events)
            continue;
        has_found = true;
        task->listed_ns = bc_source_now_ns(self->source);
        bc_perf_task_join_tree(task);
        open_events(self, task);
        bc_perf_task_look_up(task);
        bc_perf_intake_pull_early(self->intake, task->listed_ns);
    }
    return has_found;
}

void bc_perf_roots_add(BcPerfRoots *self, uint32_t pid)
{
    for (int searches = 0; searches < MAX_SEARCHES && search(self, pid);)
        searches++;
    self->recheck_ns = bc_source_now_ns(self->source) + RECHECK_AFTER_NS;
}

/* A fork can pass the point of inheriting before its creator has events, and show in /proc only
 * after the last search. Its record comes all the same. */
static void recheck(BcPerfRoots *self)
{
    g_autoptr(GPtrArray) tasks = bc_perf_tasks_list(self->scene->tasks);
    for (size_t i = 0; i < tasks->len; i++) {
        BcPerfTask *task = tasks->pdata[i];
        if (task->is_in_tree && !task->has_events && !task->exited_ns)
            open_events(self, task);
    }
}

void bc_perf_roots_follow_up(BcPerfRoots *self, int64_t now_ns)
{
    if (self->recheck_ns && now_ns >= self->recheck_ns) {
        self->recheck_ns = 0;
        recheck(self);
    }
    g_autoptr(GArray) all_missed = g_steal_pointer(&self->missed);
    for (size_t i = 0; all_missed && i < all_missed->len; i++) {
        const Missed *missed = &g_array_index(all_missed, Missed, i);
        bc_perf_outbox_add(self->scene->outbox, 0, BC_EVENT_SWITCH, now_ns, missed->tid)
            ->event.change.left_as = missed->left_as;
    }
}

void bc_perf_roots_describe(const BcPerfRoots *self, BcCatalog *catalog)
{
    if (!self->n_refused)
        return;
    g_autoptr(GError) cause = NULL;
    bc_fail_errno(&cause, self->refusal_errno,
                  "some threads, and all that they start, have no samples: cannot open their perf "
                  "events");
    bc_catalog_set_counter(catalog, "threads_without_events", self->n_refused);
    bc_catalog_add_note(catalog, cause->message,
                        self->refusal_errno == EMFILE ? "raise the limit of ulimit -n"
                                                      : "record as root");
}

void bc_perf_roots_clear(BcPerfRoots *self)
{
    g_clear_pointer(&self->missed, g_array_unref);
}
