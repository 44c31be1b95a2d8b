#include "target/sources/perf/roots.h"

#include "common/base/error.h"
#include "target/subject/procfs.h"

#include <errno.h>

/* Searching ends once it has found nothing for a while, and in any case soon. */
#define QUIET_NS (50 * BC_NS_PER_MS)
#define LONGEST_SEARCH_NS (2 * BC_NS_PER_S)

typedef struct {
    uint32_t tid;
    enum bc_left_as left_as;
} Missed;

static void open_events(BcPerfRoots *self, BcPerfTask *task)
{
    const int errnum = bc_perf_event_set_open_thread(self->events, task->tid, false);
    task->cover = BC_PERF_COVER_SURE;
    self->opened_ns = task->opened_ns = bc_source_now_ns(self->source);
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

static bool needs_events(const BcPerfTask *task)
{
    return task->cover != BC_PERF_COVER_SURE && !task->exited_ns;
}

/* Whether a thread that has had a drain to show inherited events has shown none. */
static bool has_bare_thread(const BcPerfRoots *self, uint32_t pid, const GArray *tids)
{
    for (size_t i = 0; i < tids->len; i++) {
        const BcPerfTask *task =
            bc_perf_tasks_get(self->scene->tasks, pid, g_array_index(tids, uint32_t, i));
        if (needs_events(task) && task->was_given_time)
            return true;
    }
    return false;
}

/* The leader goes first, in case descriptors run out, and then the newest, as the likeliest to make
 * more. */
static void search(BcPerfRoots *self, uint32_t pid, bool gives_time)
{
    g_autoptr(GArray) tids = bc_procfs_threads(pid);
    gives_time = gives_time && !has_bare_thread(self, pid, tids);
    for (size_t i = tids->len; i; i--) {
        const uint32_t tid = g_array_index(tids, uint32_t, i % tids->len);
        BcPerfTask *task = bc_perf_tasks_get(self->scene->tasks, pid, tid);
        if (!needs_events(task))
            continue;
        if (gives_time) {
            task->was_given_time = self->has_given_time = true;
            continue;
        }
        if (!bc_perf_tasks_is_traced(self->scene->tasks, task))
            task->state = BC_PERF_TASK_UNSEEN;
        bc_perf_task_join_tree(task);
        open_events(self, task);
        bc_perf_task_look_up(task);
        if (self->drained_ns) {
            /* The capture tells of a cgroup's member, with the state that /proc shows. */
            if (!self->scene->options->follows_cgroup)
                bc_perf_tasks_announce(self->scene->tasks, task, 0, self->drained_ns, 0);
            bc_perf_intake_pull(self->intake);
        } else {
            bc_perf_intake_pull_early(self->intake, task->opened_ns);
        }
    }
}

void bc_perf_roots_add(BcPerfRoots *self, uint32_t pid)
{
    search(self, pid, false);
    self->search_until_ns = bc_source_now_ns(self->source) + LONGEST_SEARCH_NS;
}

void bc_perf_roots_search_again(BcPerfRoots *self)
{
    g_autoptr(GPtrArray) tasks = bc_perf_tasks_list(self->scene->tasks);
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < tasks->len; i++) {
        const BcPerfTask *task = tasks->pdata[i];
        if (task->is_in_tree && !task->exited_ns &&
            g_hash_table_add(pids, GUINT_TO_POINTER(task->pid)))
            search(self, task->pid, self->drained_ns != 0);
    }
}

void bc_perf_roots_follow_up(BcPerfRoots *self, int64_t now_ns)
{
    self->drained_ns = now_ns;
    if (self->search_until_ns) {
        self->has_given_time = false;
        bc_perf_roots_search_again(self);
        const bool is_quiet = !self->has_given_time && now_ns >= self->opened_ns + QUIET_NS;
        if (is_quiet || now_ns >= self->search_until_ns)
            self->search_until_ns = 0;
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
