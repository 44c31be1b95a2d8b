#include "target/sources/perf/wakers.h"

/* Bits of a tracepoint's common_flags. */
#define IN_HARD_INTERRUPT (0x08 | 0x40)
#define IN_SOFT_INTERRUPT 0x10

#define NET_RX_SOFTIRQ 3

void bc_perf_wakers_follow_interrupt(BcPerfCpu *cpu, const BcPerfRecord *record)
{
    const uint32_t number = record->value + 1;
    switch (record->role) {
    case BC_PERF_TIMER_ENTRY:
    case BC_PERF_TIMER_EXIT:
        cpu->is_in_timer = record->role == BC_PERF_TIMER_ENTRY;
        break;
    case BC_PERF_IRQ_ENTRY:
    case BC_PERF_IRQ_EXIT:
        cpu->irq = record->role == BC_PERF_IRQ_ENTRY ? number : 0;
        break;
    case BC_PERF_SOFTIRQ_ENTRY:
        cpu->softirq = number;
        break;
    default:
        /* A packet to this machine is delivered by a softirq within the sender's own call. */
        if (record->value != NET_RX_SOFTIRQ)
            break;
        if (!(record->trace_flags & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT)))
            cpu->net_rx_raiser = record->host_tid;
        else if (record->trace_flags & IN_HARD_INTERRUPT || cpu->softirq != NET_RX_SOFTIRQ + 1)
            cpu->net_rx_raiser = 0;
    }
}

/* Returns a thread's kind where the current task acts for itself. */
static BcWakeEvent context_of(const BcPerfScene *scene, const BcPerfCpu *cpu,
                              const BcPerfRecord *record)
{
    const bool is_hard = record->trace_flags & IN_HARD_INTERRUPT;
    const bool is_soft = record->trace_flags & IN_SOFT_INTERRUPT;
    if (!is_hard && !is_soft && record->host_tid)
        return (BcWakeEvent){BC_WAKER_THREAD};
    if (cpu->is_in_timer)
        return (BcWakeEvent){BC_WAKER_TIMER};
    if (is_hard && cpu->irq)
        return (BcWakeEvent){BC_WAKER_IRQ, cpu->irq - 1};
    if (is_hard || !is_soft)
        return (BcWakeEvent){scene->traces_interrupts ? BC_WAKER_IPI : BC_WAKER_NONE};
    if (cpu->softirq == NET_RX_SOFTIRQ + 1 && record->host_tid &&
        cpu->net_rx_raiser == record->host_tid)
        return (BcWakeEvent){BC_WAKER_THREAD};
    return cpu->softirq ? (BcWakeEvent){BC_WAKER_SOFTIRQ, cpu->softirq - 1} : (BcWakeEvent){0};
}

/* Returns the waker's id where it is a recorded thread. */
static uint32_t add_wake(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *waker,
                         const BcPerfTask *woken, const BcPerfRecord *record)
{
    BcWakeEvent wake = context_of(scene, cpu, record);
    const bool is_thread = wake.kind == BC_WAKER_THREAD;
    const bool is_recorded =
        is_thread && bc_perf_tasks_announce(scene->tasks, waker, cpu->number, record->time_ns, 0);
    char *name = NULL;
    if (is_recorded) {
        wake.source = waker->tid;
    } else if (is_thread && waker) {
        bc_perf_task_look_up(waker);
        wake = (BcWakeEvent){BC_WAKER_THREAD, waker->tid, waker->pid};
        name = g_strdup(*waker->name ? waker->name : "[exited]");
    } else if (is_thread) {
        wake.source = wake.stranger_pid = record->host_tid | BC_ID_HIDDEN;
        name = g_strdup("[hidden]");
    }
    BcPerfLetter *letter =
        bc_perf_outbox_add(scene->outbox, cpu->number, BC_EVENT_WAKE, record->time_ns, woken->tid);
    letter->event.wake = wake;
    letter->payload = name;
    return is_recorded ? wake.source : 0;
}

void bc_perf_wakers_add(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfTask *task, BcPerfRecord *record)
{
    const int64_t time_ns = record->time_ns;
    BcPerfTask *woken = bc_perf_tasks_find_woken(scene->tasks, record->value);
    if (!bc_perf_tasks_is_traced(scene->tasks, woken))
        return;
    bc_perf_tasks_announce(scene->tasks, woken, cpu->number, time_ns, 0);

    /* One that is still running may be on its way to sleep, and the recorder keeps its waker. */
    if (woken->state == BC_PERF_TASK_RUNNING) {
        if (record->role == BC_PERF_WAKING)
            add_wake(scene, cpu, task, woken, record);
    } else if (woken->state != BC_PERF_TASK_RUNNABLE) {
        woken->state = BC_PERF_TASK_RUNNABLE;
        woken->waker_tid = add_wake(scene, cpu, task, woken, record);
    }

    if (!record->payload || !task || task->tid != woken->waker_tid ||
        record->trace_flags & IN_HARD_INTERRUPT)
        return;
    woken->waker_tid = 0;
    if (bc_perf_scene_affords_stack(&cpu->waker_budget_ns, woken->left_ns, time_ns))
        bc_perf_scene_add_stack(scene, cpu, task, time_ns, BC_STACK_OF_WAKER,
                                g_steal_pointer(&record->payload))
            ->event.stack.woken_tid = woken->tid;
}
