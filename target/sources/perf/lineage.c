#include "target/sources/perf/lineage.h"

#include "target/subject/procfs.h"

/* A child inherits events some time before its fork is recorded. */
#define LONGEST_FORK_NS (20 * BC_NS_PER_MS)

static BcPerfCover inherited_cover(const BcPerfTask *parent, int64_t time_ns)
{
    if (time_ns <= parent->opened_ns)
        return BC_PERF_COVER_NONE;
    const bool is_soon = time_ns - parent->opened_ns < LONGEST_FORK_NS;
    return is_soon ? BC_PERF_COVER_LIKELY : parent->cover;
}

static void add_fork(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *parent,
                     const BcPerfRecord *record)
{
    BcPerfTask *child = bc_perf_tasks_get(scene->tasks, record->other_pid, record->other_tid);
    if (!child || child == parent)
        return;
    /* An attach may have found it in /proc already. */
    if (MAX(child->opened_ns, child->found_ns) < record->time_ns)
        child = bc_perf_tasks_add(scene->tasks, record->other_pid, record->other_tid);
    child->state = BC_PERF_TASK_RUNNABLE;
    if (!parent)
        return;

    const BcPerfTask *leader = bc_perf_tasks_find(scene->tasks, parent->pid);
    child->is_in_tree |= parent->is_in_tree || (leader && leader->is_in_tree);
    child->is_in_cgroup |= parent->is_in_cgroup;
    child->is_kept_out |= leader && leader->is_kept_out;
    child->cover = MAX(child->cover, inherited_cover(parent, record->time_ns));
    child->is_nested = leader && leader->is_nested;
    if (!parent->is_kernel)
        memcpy(child->name, parent->name, sizeof child->name);
    if (scene->plan->follows_cgroups && child->tid == child->pid)
        bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_ANY_FORK, record->time_ns,
                           child->pid)
            ->event.fork.parent_pid = parent->pid;
    bc_perf_tasks_announce(scene->tasks, child, cpu->number, record->time_ns, parent->pid);
}

static void rename_task(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                        const BcPerfRecord *record)
{
    if (!task || task->is_dead)
        return;
    bc_perf_task_look_up(task);
    g_strlcpy(task->name, record->payload, sizeof task->name);
    if (!bc_perf_tasks_announce(scene->tasks, task, cpu->number, record->time_ns, 0))
        return;
    BcPerfLetter *letter =
        bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_RENAME, record->time_ns, task->tid);
    memcpy(letter->event.rename.name, task->name, sizeof task->name);
}

/* With no arguments, the recorder looks for them once more. */
static void read_arguments(BcPerfTask *task, BcPerfLetter *letter)
{
    size_t bytes = 0;
    BcProcStat stat;
    letter->payload = bc_procfs_read(&bytes, "/proc/%u/cmdline", task->pid);
    if (bc_procfs_stat(task->pid, task->pid, &stat) && stat.state != BC_STATE_ABSENT &&
        !task->exited_ns && (bytes || stat.state != BC_STATE_RUNNABLE || !task->program)) {
        bytes = MIN(bytes, stat.args_bytes);
        letter->event.exec.args_bytes = MIN(bytes, BC_MAX_ARGS_BYTES);
        letter->event.exec.args_are_cut = bytes > BC_MAX_ARGS_BYTES;
        return;
    }
    g_free(letter->payload);
    letter->payload = task->program ? g_steal_pointer(&task->program) : g_strdup(task->name);
    letter->event.exec.args_bytes = strlen(letter->payload) + 1;
    letter->event.exec.args_are_cut = true;
}

static BcPerfLetter *add_exec(BcPerfScene *scene, const BcPerfCpu *cpu, int64_t time_ns,
                              uint32_t tid, uint32_t old_tid)
{
    BcPerfLetter *letter =
        bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_EXEC, time_ns, tid);
    letter->event.exec.old_tid = old_tid;
    return letter;
}

void bc_perf_lineage_finish_exec(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                                 int64_t time_ns)
{
    if (!task->is_in_exec)
        return;
    task->is_in_exec = false;
    read_arguments(task, add_exec(scene, cpu, time_ns, task->tid, task->tid));
    g_clear_pointer(&task->program, g_free);
}

static BcPerfTask *find_heir(BcPerfScene *scene, uint32_t pid)
{
    g_autoptr(GPtrArray) tasks = bc_perf_tasks_list(scene->tasks);
    for (size_t i = 0; i < tasks->len; i++) {
        BcPerfTask *task = tasks->pdata[i];
        if (task->pid == pid && !task->exited_ns)
            return task;
    }
    return NULL;
}

/* Another thread made the exec. It has the leader's id now, and all the others have exited. */
static BcPerfTask *replace_leader(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *leader,
                                  int64_t time_ns)
{
    const uint32_t pid = leader->pid;
    BcPerfTask *heir = find_heir(scene, pid);
    const bool was_in_tree = leader->is_in_tree;
    const bool was_kept_out = leader->is_kept_out;
    const bool is_recorded = bc_perf_tasks_announce(scene->tasks, heir, cpu->number, time_ns, 0);
    BcPerfTask *task = bc_perf_tasks_add(scene->tasks, pid, pid);
    task->is_in_tree = was_in_tree;
    task->is_kept_out = was_kept_out;
    if (!heir)
        return task;

    task->is_in_tree |= heir->is_in_tree;
    task->is_announced = is_recorded;
    task->is_in_cgroup = heir->is_in_cgroup;
    task->cover = heir->cover;
    task->event_ids = g_steal_pointer(&heir->event_ids);
    heir->is_dead = true;
    heir->exited_ns = time_ns;
    if (is_recorded)
        add_exec(scene, cpu, time_ns, pid, heir->tid);
    return task;
}

static void start_exec(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                       const BcPerfRecord *record)
{
    if (task->exited_ns)
        task = replace_leader(scene, cpu, task, record->time_ns);
    if (task->pid == scene->options->launch_pid && !scene->has_launched) {
        scene->has_launched = true;
        bc_perf_task_join_tree(task);
    }
    task->state = BC_PERF_TASK_RUNNING;
    task->ran_ns = record->time_ns;
    task->is_kernel = false;
    bc_perf_python_match_clear(&task->python);
    g_strlcpy(task->name, record->payload, sizeof task->name);
    rename_task(scene, cpu, task, record);
    const bool is_recorded = bc_perf_tasks_is_recorded(scene->tasks, task);
    if (is_recorded || scene->plan->follows_cgroups)
        bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_NEW_IMAGE, record->time_ns,
                           task->pid);
    if (!is_recorded)
        return;
    g_clear_pointer(&task->program, g_free);
    task->is_in_exec = true;
    scene->last_exec_ns = record->time_ns;
}

static void add_mapping(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                        BcPerfRecord *record)
{
    uint64_t start, end;
    const char *path = bc_perf_record_mapping(record, &start, &end);
    bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_MAPPING, record->time_ns, task->pid)
        ->payload = g_steal_pointer(&record->payload);
    if (!task->is_in_exec) {
        task->entry_end = 0;
    } else if (g_str_equal(path, "[vdso]")) {
        bc_perf_lineage_finish_exec(scene, cpu, task, record->time_ns);
    } else if (*path == '/' && path[1] != '/') {
        /* The program comes first, and then its loader, where it has one. */
        task->program = task->program ?: g_strdup(path);
        task->entry_start = start;
        task->entry_end = end;
    }
}

/* The kernel reports an exit also as it removes the events of a process that is no longer dumpable.
 */
static bool lives_on(BcPerfScene *scene, const BcPerfTask *task)
{
    BcProcStat stat;
    return task->tid == task->pid && bc_perf_tasks_is_recorded(scene->tasks, task) &&
           bc_procfs_stat(task->pid, task->pid, &stat) && !stat.is_exiting &&
           !find_heir(scene, task->pid);
}

/* With tracepoints, its last switch is seen too, and the wake-up of its parent before that. */
static void add_exit(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task, int64_t time_ns)
{
    task->exited_ns = time_ns;
    if (scene->plan->follows_cgroups && task->tid == task->pid)
        bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_ANY_EXIT, time_ns, task->pid);
    scene->closed_execs += lives_on(scene, task);
    bc_perf_lineage_finish_exec(scene, cpu, task, time_ns);
    if (!scene->plan->has_tracepoints || !bc_perf_tasks_is_traced(scene->tasks, task))
        bc_perf_tasks_end(scene->tasks, task, cpu->number, time_ns);
}

void bc_perf_lineage_add(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                         BcPerfRecord *record)
{
    if (record->kind == BC_PERF_RECORD_EXEC && task) {
        start_exec(scene, cpu, task, record);
        return;
    }
    const bool is_recorded =
        bc_perf_tasks_announce(scene->tasks, task, cpu->number, record->time_ns, 0);
    if (record->kind == BC_PERF_RECORD_FORK)
        add_fork(scene, cpu, task, record);
    else if (record->kind == BC_PERF_RECORD_RENAME)
        rename_task(scene, cpu,
                    bc_perf_tasks_get(scene->tasks, record->other_pid, record->other_tid), record);
    else if (record->kind == BC_PERF_RECORD_EXIT && task)
        add_exit(scene, cpu, task, record->time_ns);
    else if (record->kind == BC_PERF_RECORD_MAPPING && task &&
             (is_recorded || scene->plan->follows_cgroups))
        add_mapping(scene, cpu, task, record);
}
