/* Which events to open: the most that the options ask for and that the kernel allows, by trying.
 *
 * Events that take stacks are on the tree's own tasks, and inherited, unless their scope is the
 * system. Wakers can be anywhere, so with tracepoints all else is watched on whole CPUs. So it is
 * for a cgroup, whose members can come from anywhere, and which gets its own events for stacks. */
#pragma once

#include "target/sources/perf/records.h"
#include "target/sources/source.h"

typedef enum {
    BC_PERF_UNUSED,
    BC_PERF_ON_TASKS,
    BC_PERF_ON_CPUS,
    BC_PERF_ON_CGROUP,
} BcPerfReach;

typedef struct {
    BcPerfReach reach;
    struct perf_event_attr attr;
    BcPerfLayout layout;
    const char *filter; /* only saves work; may be NULL */
} BcPerfPlannedEvent;

typedef struct {
    BcPerfPlannedEvent events[BC_PERF_N_ROLES];

    /* For each cgroup. That of the lives only shows who is a member. */
    BcPerfPlannedEvent cgroup_events[BC_PERF_N_TASK_ROLES];
    bool follows_cgroups; /* it is wanted, and allowed */

    BcPerfRole lives_role; /* the samples' event does that job too, where it can */
    bool sees_kernel;
    bool has_tracepoints;
    bool has_preempt_flag;
    unsigned state_shift; /* how far left of their places the tracepoint has a thread's states */
    bool has_host_ids;    /* we are in the first pid namespace */

    /* The kernel takes tens of milliseconds to let go of a tracepoint's last event, so those that
     * were tried are held until the end. */
    int held_fds[2];
} BcPerfPlan;

/* Sets the source's `lacks` and `uses_cycles`. Clear the plan even if it fails. */
bool bc_perf_plan_make(BcPerfPlan *self, const BcSourceOptions *options, BcSource *source,
                       GError **error);
void bc_perf_plan_clear(BcPerfPlan *self);

/* A disabled event for user code that does nothing, with what all events have in common. */
struct perf_event_attr bc_perf_plan_dummy(void);

/* How much of the stack each record copies, which the size of the rings decides. */
void bc_perf_plan_set_copy_bytes(BcPerfPlan *self, uint32_t bytes);
