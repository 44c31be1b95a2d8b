#include "target/sources/perf/switches.h"

#include "target/subject/procfs.h"

/* Bits of the tracepoint's state. Before Linux 4.14 they were the kernel's own, and since then they
 * are /proc's. A preemption is a bit above all these but the last, whose place has changed. */
#define STATE_UNINTERRUPTIBLE 0x2
#define STATE_EXITED 0x30
#define STATE_DEAD_OR_PARKED 0x40
#define STATE_BLOCKED 0xff
#define OLD_STATE_PARKED 0x200
#define OLD_STATE_NO_LOAD 0x400

#define MAX_SWITCH_NS (20 * BC_NS_PER_US)

typedef struct {
    uint32_t tid;
    int64_t left_ns;
    enum bc_left_as left_as;
} Reading;

static enum bc_left_as left_as_of(uint64_t state, bool is_exiting)
{
    if (state & STATE_EXITED || (is_exiting && state & STATE_DEAD_OR_PARKED))
        return BC_LEFT_DEAD;
    if ((state & (STATE_UNINTERRUPTIBLE | OLD_STATE_NO_LOAD)) == STATE_UNINTERRUPTIBLE)
        return BC_LEFT_UNINTERRUPTIBLE;
    return state & STATE_BLOCKED || state == OLD_STATE_PARKED ? BC_LEFT_SLEEPING : BC_LEFT_RUNNABLE;
}

/* A thread that makes an exec swaps ids with its dying leader, whose last switch then has the id of
 * one that lives on. */
static bool has_borrowed_id(BcPerfScene *scene, const BcPerfTask *task)
{
    const BcPerfTask *leader = bc_perf_tasks_find(scene->tasks, task->pid);
    return !task->exited_ns && leader && leader->exited_ns;
}

void bc_perf_switches_add_state(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfTask *task,
                                const BcPerfRecord *record)
{
    cpu->has_leaving_state = true;
    cpu->leaving_tid = task ? task->tid : 0;
    cpu->leaving_as =
        left_as_of(record->value >> scene->plan->state_shift, task && task->exited_ns);
    if (cpu->leaving_as == BC_LEFT_DEAD && task && !has_borrowed_id(scene, task))
        bc_perf_tasks_end(scene->tasks, task, cpu->number, record->time_ns);
}

void bc_perf_switches_add_stack(BcPerfScene *scene, BcPerfTask *task, BcPerfRecord *record)
{
    if (!bc_perf_tasks_is_traced(scene->tasks, task))
        return;
    g_free(task->leaving_stack);
    task->leaving_stack = g_steal_pointer(&record->payload);
}

static enum bc_left_as how_it_left(const BcPerfScene *scene, const BcPerfCpu *cpu,
                                   const BcPerfRecord *record)
{
    if (scene->plan->has_preempt_flag && record->was_preempted)
        return BC_LEFT_RUNNABLE;
    if (cpu->has_leaving_state)
        return cpu->leaving_as;
    return scene->plan->has_preempt_flag ? BC_LEFT_SLEEPING : BC_LEFT_UNKNOWN;
}

/* Just after its switch has been added. */
static void leave(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task, int64_t time_ns,
                  enum bc_left_as left)
{
    g_autofree BcPerfStack *stack = g_steal_pointer(&task->leaving_stack);
    task->switch_ticket = cpu->switch_ticket;
    task->stack_ticket = (BcPerfTicket){0};
    task->ran_ns = task->left_ns = time_ns;
    task->state = left == BC_LEFT_RUNNABLE ? BC_PERF_TASK_RUNNABLE : BC_PERF_TASK_BLOCKED;
    if (left == BC_LEFT_UNKNOWN) {
        task->state = BC_PERF_TASK_OFF_CPU;
        g_array_append_val(scene->doubtful_tids, task->tid);
    }
    if (left == BC_LEFT_RUNNABLE) {
        bc_perf_python_match_preempt(&task->python, time_ns);
        return;
    }
    if (stack) {
        bc_perf_scene_add_stack(scene, cpu, task, time_ns, BC_STACK_OF_BLOCKING,
                                g_steal_pointer(&stack))
            ->is_withdrawn = left == BC_LEFT_UNKNOWN;
        task->stack_ticket = bc_perf_outbox_ticket(scene->outbox, cpu->number);
    }
    bc_perf_python_match_sleep(&task->python, time_ns, task->stack_ticket);
}

static void resume(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfTask *task, int64_t time_ns)
{
    BcPerfLetter *stack = bc_perf_outbox_find(scene->outbox, task->stack_ticket);
    if (stack && !bc_perf_scene_affords_stack(&cpu->wait_budget_ns, task->left_ns, time_ns)) {
        stack->is_withdrawn = true;
        g_clear_pointer(&stack->payload, g_free);
    }
    task->stack_ticket = (BcPerfTicket){0};
    task->state = BC_PERF_TASK_RUNNING;
    task->ran_ns = time_ns;
    task->waker_tid = 0;
    bc_perf_python_match_run(&task->python, time_ns);
}

static BcPerfTask *if_traced(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                             int64_t time_ns)
{
    if (!bc_perf_tasks_is_traced(scene->tasks, task))
        return NULL;
    bc_perf_tasks_announce(scene->tasks, task, cpu->number, time_ns, 0);
    return task;
}

/* Events on tasks give the two halves of a switch apart, with perf's own work between them. The
 * kernel charges that to the next thread, and so does this, where they are plainly one switch. */
static bool join_halves(BcPerfScene *scene, const BcPerfCpu *cpu, const BcPerfTask *next,
                        int64_t time_ns)
{
    BcPerfLetter *letter = bc_perf_outbox_find(scene->outbox, cpu->switch_ticket);
    if (!letter || letter->event.change.next_tid ||
        time_ns - letter->event.time_ns > MAX_SWITCH_NS || !next->left_ns ||
        next->left_ns >= letter->event.time_ns)
        return false;
    letter->event.change.next_tid = next->tid;
    return true;
}

void bc_perf_switches_add(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfTask *task,
                          const BcPerfRecord *record)
{
    const int64_t time_ns = record->time_ns;
    BcPerfTask *previous = NULL;
    BcPerfTask *next = task;
    enum bc_left_as left = BC_LEFT_RUNNABLE;
    if (record->kind == BC_PERF_RECORD_SWITCH_OUT) {
        left = how_it_left(scene, cpu, record);
        previous =
            cpu->has_leaving_state ? bc_perf_tasks_find(scene->tasks, cpu->leaving_tid) : task;
        next = bc_perf_tasks_get(scene->tasks, record->other_pid, record->other_tid);
    }
    /* No interrupt outlasts a switch, so this also repairs an exit that was missed. */
    cpu->has_leaving_state = cpu->is_in_timer = false;
    cpu->irq = cpu->softirq = 0;

    previous = left == BC_LEFT_DEAD ? NULL : if_traced(scene, cpu, previous, time_ns);
    next = if_traced(scene, cpu, next, time_ns);
    if (!previous && !next)
        return;
    if (record->kind != BC_PERF_RECORD_SWITCH_IN || !join_halves(scene, cpu, next, time_ns)) {
        bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_SWITCH, time_ns,
                           previous ? previous->tid : 0)
            ->event.change =
            (BcSwitchEvent){next ? next->tid : 0, previous ? left : BC_LEFT_RUNNABLE};
        cpu->switch_ticket = bc_perf_outbox_ticket(scene->outbox, cpu->number);
    }
    if (previous)
        leave(scene, cpu, previous, time_ns, left);
    if (next)
        resume(scene, cpu, next, time_ns);
}

void bc_perf_switches_add_presence(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                                   int64_t time_ns)
{
    if (!if_traced(scene, cpu, task, time_ns) || task->state == BC_PERF_TASK_RUNNING)
        return;
    bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_SWITCH, time_ns, 0)->event.change =
        (BcSwitchEvent){task->tid, BC_LEFT_UNSEEN};
    task->state = BC_PERF_TASK_RUNNING;
    task->ran_ns = time_ns;
}

GArray *bc_perf_switches_read_doubtful(BcPerfScene *scene)
{
    GArray *readings = g_array_new(false, false, sizeof(Reading));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < scene->doubtful_tids->len; i++) {
        const uint32_t tid = g_array_index(scene->doubtful_tids, uint32_t, i);
        const BcPerfTask *task = bc_perf_tasks_find(scene->tasks, tid);
        BcProcStat stat;
        if (!task || task->state != BC_PERF_TASK_OFF_CPU ||
            !g_hash_table_add(seen, GUINT_TO_POINTER(tid)) ||
            !bc_procfs_stat(task->pid, tid, &stat) || !bc_state_is_blocked(stat.state))
            continue;
        const Reading reading = {tid, task->left_ns,
                                 stat.state == BC_STATE_SLEEPING ? BC_LEFT_SLEEPING
                                                                 : BC_LEFT_UNINTERRUPTIBLE};
        g_array_append_val(readings, reading);
    }
    g_array_set_size(scene->doubtful_tids, 0);
    return readings;
}

void bc_perf_switches_settle(BcPerfScene *scene, const GArray *readings)
{
    for (size_t i = 0; i < readings->len; i++) {
        const Reading *reading = &g_array_index(readings, Reading, i);
        BcPerfTask *task = bc_perf_tasks_find(scene->tasks, reading->tid);
        if (!task || task->state != BC_PERF_TASK_OFF_CPU || task->left_ns != reading->left_ns)
            continue;
        BcPerfLetter *change = bc_perf_outbox_find(scene->outbox, task->switch_ticket);
        BcPerfLetter *stack = bc_perf_outbox_find(scene->outbox, task->stack_ticket);
        if (change)
            change->event.change.left_as = reading->left_as;
        if (stack)
            stack->is_withdrawn = false;
        task->state = BC_PERF_TASK_BLOCKED;
    }
}
