#include "target/sources/perf/translator.h"

#include "target/sources/perf/lineage.h"
#include "target/sources/perf/switches.h"
#include "target/sources/perf/wakers.h"

#include <time.h>

/* After a loss all mappings are read again, which is slow enough to cause the next. */
#define REREADING_INTERVAL_NS (500 * BC_NS_PER_MS)

struct BcPerfTranslator {
    BcPerfScene scene;
    BcPerfCpu *cpus;
    int64_t lost_until_ns;
    bool must_reread_mappings;
    int64_t next_rereading_ns;
};

BcPerfTranslator *bc_perf_translator_new(const BcSourceOptions *options, const BcPerfPlan *plan,
                                         unsigned n_cpus)
{
    BcPerfTranslator *self = g_new0(BcPerfTranslator, 1);
    BcPerfOutbox *outbox = bc_perf_outbox_new(n_cpus);
    self->scene = (BcPerfScene){
        .options = options,
        .plan = plan,
        .outbox = outbox,
        .tasks = bc_perf_tasks_new(options, outbox, plan->has_host_ids),
        .doubtful_tids = g_array_new(false, false, sizeof(uint32_t)),
    };
    self->cpus = g_new0(BcPerfCpu, n_cpus);
    for (unsigned cpu = 0; cpu < n_cpus; cpu++)
        self->cpus[cpu].number = cpu;
    return self;
}

void bc_perf_translator_free(BcPerfTranslator *self)
{
    g_array_unref(self->scene.doubtful_tids);
    bc_perf_tasks_free(self->scene.tasks);
    bc_perf_outbox_free(self->scene.outbox);
    g_free(self->cpus);
    g_free(self);
}

BcPerfScene *bc_perf_translator_scene(BcPerfTranslator *self)
{
    return &self->scene;
}

static BcEvent *add_break(BcPerfTranslator *self, unsigned cpu, BcEventKind kind, int64_t time_ns)
{
    self->cpus[cpu] = (BcPerfCpu){.number = cpu};
    self->lost_until_ns = MAX(self->lost_until_ns, time_ns);
    bc_perf_tasks_forget_states(self->scene.tasks);
    return &bc_perf_outbox_add(self->scene.outbox, cpu, kind, time_ns, 0)->event;
}

static void add_loss_over(BcPerfTranslator *self, unsigned cpu, int64_t time_ns)
{
    add_break(self, cpu, BC_EVENT_LOSS_OVER, time_ns);
    if (time_ns < self->next_rereading_ns) {
        self->must_reread_mappings = true;
        return;
    }
    self->next_rereading_ns = time_ns + REREADING_INTERVAL_NS;
    bc_perf_outbox_add(self->scene.outbox, cpu, BC_EVENT_MAPPINGS_UNSEEN, time_ns, 0);
}

void bc_perf_translator_add_gap(BcPerfTranslator *self, unsigned cpu, int64_t time_ns)
{
    add_loss_over(self, cpu, time_ns);
}

/* The kernel has stopped the samples, until its next tick. It does not count those that it skips.
 */
static void add_throttle(BcPerfTranslator *self, unsigned cpu, int64_t time_ns)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    bc_perf_outbox_add(self->scene.outbox, cpu, BC_EVENT_STACKS_LOST, time_ns, 0)->event.loss =
        (BcLossEvent){time_ns + tick.tv_nsec, 1};
}

static void add_timer_sample(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                             BcPerfRecord *record)
{
    if (!bc_perf_tasks_announce(scene->tasks, task, cpu->number, record->time_ns, 0))
        return;
    if (record->is_in_user)
        bc_perf_lineage_finish_exec(scene, cpu, task, record->time_ns);
    bc_perf_switches_add_presence(scene, cpu, task, record->time_ns);
    if (record->payload)
        bc_perf_scene_add_stack(scene, cpu, task, record->time_ns, BC_STACK_OF_SAMPLE,
                                g_steal_pointer(&record->payload));
}

static void add_sample(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfTask *task, BcPerfRecord *record)
{
    switch (record->role) {
    case BC_PERF_LIVES:
    case BC_PERF_SAMPLES:
        add_timer_sample(scene, cpu, task, record);
        break;
    case BC_PERF_WAIT_STACKS:
        bc_perf_switches_add_stack(scene, task, record);
        break;
    case BC_PERF_LEAVING:
        bc_perf_switches_add_state(scene, cpu, task, record);
        break;
    case BC_PERF_WAKER_STACKS:
    case BC_PERF_WAKING:
        bc_perf_wakers_add(scene, cpu, task, record);
        break;
    default:
        bc_perf_wakers_follow_interrupt(cpu, record);
    }
}

/* The kernel turns to the next thread's cgroup before the switch is over, and a counter's interrupt
 * can come between. */
static bool shows_member(const BcPerfScene *scene, const BcPerfRecord *record)
{
    return record->is_in_user ||
           scene->plan->cgroup_events[record->role].attr.type != PERF_TYPE_HARDWARE;
}

static void meet_member(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task, int64_t time_ns)
{
    const BcPerfTask *leader = bc_perf_tasks_find(scene->tasks, task->pid);
    if (task->is_in_cgroup || task->exited_ns || (leader && leader->is_kept_out))
        return;
    const bool is_new = !task->is_in_tree;
    bc_perf_task_join_cgroup(task);
    if (!is_new)
        return;
    task->state = BC_PERF_TASK_RUNNING;
    task->ran_ns = time_ns;
    bc_perf_tasks_announce(scene->tasks, task, cpu->number, time_ns, 0);
}

/* Returns whether the record has more to say than who is a member. */
static bool add_record_of_cgroup(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                                 const BcPerfRecord *record)
{
    if (task && shows_member(scene, record))
        meet_member(scene, cpu, task, record->time_ns);
    return task && record->role != BC_PERF_LIVES &&
           !bc_perf_tasks_is_repeat(scene->tasks, task, cpu->number, record);
}

static void add_record_of_task(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfRecord *record)
{
    BcPerfTask *task = bc_perf_tasks_current(scene->tasks, record);
    if (record->is_of_cgroup) {
        if (!add_record_of_cgroup(scene, cpu, task, record))
            return;
    } else if (task && record->role != BC_PERF_WAKER_STACKS &&
               scene->plan->events[record->role].reach == BC_PERF_ON_TASKS) {
        /* Only the tree has such events, whether or not this task's fork was seen. */
        bc_perf_task_join_tree(task);
        if (task->cover == BC_PERF_COVER_LIKELY)
            task->cover = BC_PERF_COVER_SURE;

        /* A thread that makes an exec comes with its leader's id, but with its own events. */
        const bool is_heir = record->kind == BC_PERF_RECORD_EXEC && task->exited_ns;
        if (!is_heir && bc_perf_tasks_is_repeat(scene->tasks, task, cpu->number, record))
            return;
    }
    if (record->kind == BC_PERF_RECORD_SAMPLE)
        add_sample(scene, cpu, task, record);
    else if (record->kind == BC_PERF_RECORD_SWITCH_IN || record->kind == BC_PERF_RECORD_SWITCH_OUT)
        bc_perf_switches_add(scene, cpu, task, record);
    else
        bc_perf_lineage_add(scene, cpu, task, record);
}

static void add_python_reading(BcPerfScene *scene, BcPerfRecord *record)
{
    BcPerfTask *task = bc_perf_tasks_find(scene->tasks, record->tid);
    if (task)
        bc_perf_python_match_add_reading(&task->python, scene->outbox, record);
}

void bc_perf_translator_add(BcPerfTranslator *self, unsigned cpu, BcPerfRecord *record)
{
    const int64_t time_ns = record->time_ns;
    switch (record->kind) {
    case BC_PERF_RECORD_IGNORED:
    case BC_PERF_RECORD_LOST:
        break;
    case BC_PERF_RECORD_LOSS:
        add_break(self, cpu, BC_EVENT_LOSS, time_ns)->loss =
            (BcLossEvent){record->end_ns, record->value};
        self->lost_until_ns = MAX(self->lost_until_ns, record->end_ns);
        break;
    case BC_PERF_RECORD_LOSS_OVER:
        add_loss_over(self, cpu, time_ns);
        break;
    case BC_PERF_RECORD_THROTTLE:
        add_throttle(self, cpu, time_ns);
        break;
    case BC_PERF_RECORD_KERNEL_CODE:
        bc_perf_outbox_add(self->scene.outbox, cpu, BC_EVENT_KERNEL_CODE, time_ns, 0)->payload =
            g_steal_pointer(&record->payload);
        break;
    case BC_PERF_RECORD_PYTHON:
        add_python_reading(&self->scene, record);
        break;
    default:
        add_record_of_task(&self->scene, &self->cpus[cpu], record);
    }
}

bool bc_perf_translator_has_slept_since(BcPerfTranslator *self, uint32_t tid, int64_t time_ns)
{
    const BcPerfTask *task = bc_perf_tasks_find(self->scene.tasks, tid);
    return self->lost_until_ns <= time_ns &&
           (!task ||
            (!task->is_dead && task->state != BC_PERF_TASK_RUNNING && task->ran_ns <= time_ns));
}

void bc_perf_translator_send(BcPerfTranslator *self, int64_t until_ns, BcStream *stream)
{
    if (self->must_reread_mappings && until_ns >= self->next_rereading_ns) {
        self->must_reread_mappings = false;
        self->next_rereading_ns = until_ns + REREADING_INTERVAL_NS;
        bc_perf_outbox_add(self->scene.outbox, 0, BC_EVENT_MAPPINGS_UNSEEN, until_ns, 0);
    }
    bc_perf_outbox_send(self->scene.outbox, stream);
    g_array_set_size(self->scene.doubtful_tids, 0);
    bc_perf_tasks_sweep(self->scene.tasks, until_ns);
}
