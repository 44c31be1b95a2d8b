/* What the parts of the translator share. Each part takes one record, with the CPU that wrote it
 * and the task that was running there, which may be NULL. */
#pragma once

#include "target/sources/perf/plan.h"
#include "target/sources/perf/tasks.h"

typedef struct {
    unsigned number;
    BcPerfTicket switch_ticket; /* its last */

    /* From the tracepoint that precedes each switch. */
    bool has_leaving_state;
    enum bc_left_as leaving_as;
    uint32_t leaving_tid;

    /* What it is serving. The numbers are one more than Linux's, or 0. */
    bool is_in_timer;
    uint32_t irq, softirq;
    uint32_t net_rx_raiser; /* the host's id of the task whose own send raised it */

    int64_t wait_budget_ns, waker_budget_ns;
} BcPerfCpu;

typedef struct {
    const BcSourceOptions *options;
    const BcPerfPlan *plan;
    BcPerfOutbox *outbox;
    BcPerfTasks *tasks;
    GArray *doubtful_tids; /* that left a CPU during this drain, for a reason that is not known */
    int64_t last_exec_ns;
    uint64_t closed_execs; /* at which the kernel removed the process's events */
    bool has_launched;
    bool traces_interrupts;
} BcPerfScene;

/* Adds the stack, and takes it over. */
BcPerfLetter *bc_perf_scene_add_stack(BcPerfScene *self, const BcPerfCpu *cpu, BcPerfTask *task,
                                      int64_t time_ns, enum bc_stack_purpose purpose,
                                      BcPerfStack *stack);

/* Whether a wait of this length is worth unwinding a stack for. Short ones share a budget. */
bool bc_perf_scene_affords_stack(int64_t *budget_ns, int64_t left_ns, int64_t now_ns);
