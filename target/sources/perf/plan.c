#include "target/sources/perf/plan.h"

#include "target/sources/perf/perf-event.h"
#include "target/sources/perf/tracefs.h"
#include "target/subject/procfs.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_PID_NAMESPACE_INODE 0xeffffffcU

static const struct {
    const char *name;
    const char *field;
    const char *filter;
} tracepoints[BC_PERF_N_ROLES] = {
    [BC_PERF_WAIT_STACKS] = {"sched/sched_switch", "prev_state", "prev_state & 255"},
    [BC_PERF_WAKER_STACKS] = {"sched/sched_waking", "pid", "!(common_flags & 72)"},
    [BC_PERF_LEAVING] = {"sched/sched_switch", "prev_state", "common_pid != 0"},
    [BC_PERF_WAKING] = {"sched/sched_waking", "pid"},
    [BC_PERF_TIMER_EXIT] = {"timer/hrtimer_expire_exit"},
    [BC_PERF_TIMER_ENTRY] = {"timer/hrtimer_expire_entry"},
    [BC_PERF_IRQ_EXIT] = {"irq/irq_handler_exit"},
    [BC_PERF_IRQ_ENTRY] = {"irq/irq_handler_entry", "irq"},
    [BC_PERF_SOFTIRQ_ENTRY] = {"irq/softirq_entry", "vec"},
    [BC_PERF_SOFTIRQ_RAISE] = {"irq/softirq_raise", "vec", "vec == 3"},
};

struct perf_event_attr bc_perf_plan_dummy(void)
{
    struct perf_event_attr attr = bc_perf_event_dummy(BC_PERF_COMMON_SAMPLE_TYPE);
    attr.disabled = attr.exclude_kernel = attr.exclude_hv = 1;
    return attr;
}

/* `pid` is -1 for a whole CPU. Returns a descriptor, or -1 with errno set. */
static int open_here(struct perf_event_attr attr, int pid)
{
    return bc_perf_event_open(&attr, pid, pid < 0 ? MAX(sched_getcpu(), 0) : -1);
}

/* Returns 0 or an errno. */
static int try(struct perf_event_attr attr, int pid)
{
    const int fd = open_here(attr, pid);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

/* The flag shows only in a preemption, which cannot be staged reliably. It came in the same release
 * as this request, which an older kernel does not know. */
static bool has_preempt_flag(int fd)
{
    return ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, NULL) == 0 || errno == EFAULT;
}

static bool check_own_events(BcPerfPlan *self, GError **error)
{
    const int fd = open_here(bc_perf_plan_dummy(), 0);
    if (fd < 0)
        return bc_refuse(error, BC_CALL_PERF_OWN, errno, "cannot open a perf event");
    self->has_preempt_flag = has_preempt_flag(fd);
    close(fd);
    return true;
}

static bool check_targets(const GArray *targets, GError **error)
{
    for (size_t i = 0; targets && i < targets->len; i++) {
        const uint32_t pid = g_array_index(targets, uint32_t, i);
        const int errnum = try(bc_perf_plan_dummy(), (int)bc_procfs_live_thread(pid));
        if (errnum && errnum != ESRCH)
            return bc_refuse(error, BC_CALL_PERF_OTHER, errnum,
                             "cannot open a perf event on process %u", pid);
    }
    return true;
}

static BcPerfReach reach_of(enum bc_scope scope)
{
    if (scope == BC_SCOPE_NONE)
        return BC_PERF_UNUSED;
    return scope == BC_SCOPE_SYSTEM ? BC_PERF_ON_CPUS : BC_PERF_ON_TASKS;
}

static void ask_for_stacks(const BcPerfPlan *self, struct perf_event_attr *attr,
                           enum bc_backtrace backtrace)
{
    attr->sample_type |= PERF_SAMPLE_REGS_USER;
    attr->sample_regs_user = bc_perf_register_mask(bc_arch_native());
    attr->exclude_callchain_kernel = !self->sees_kernel;
    /* Frame pointers also lead to the stack of a goroutine, which the copy may lack. */
    attr->exclude_callchain_user = backtrace == BC_BACKTRACE_NONE;
    if (self->sees_kernel || backtrace != BC_BACKTRACE_NONE)
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (backtrace == BC_BACKTRACE_RULES)
        attr->sample_type |= PERF_SAMPLE_STACK_USER;
}

static void use_clock(struct perf_event_attr *attr, uint32_t hz)
{
    attr->config = PERF_COUNT_SW_CPU_CLOCK;
    attr->freq = 1;
    attr->sample_freq = hz;
    attr->exclude_idle = 1;
}

static bool plan_samples(BcPerfPlan *self, const BcSourceOptions *options, BcSource *source,
                         GError **error)
{
    BcPerfPlannedEvent *event = &self->events[BC_PERF_SAMPLES];
    event->reach = reach_of(options->sample_scope);
    if (!event->reach)
        return true;
    use_clock(&event->attr, source->sample_hz);
    ask_for_stacks(self, &event->attr, options->backtrace);

    int errnum = try(event->attr, 0);
    if (errnum == EINVAL && !bc_perf_event_check_rate(source->sample_hz, error))
        return false;
    if (errnum)
        return bc_refuse(error, BC_CALL_PERF_OWN, errnum, "cannot open a sampling timer");
    if (!options->wants_cycles)
        return true;

    struct perf_event_attr cycles = event->attr;
    cycles.type = PERF_TYPE_HARDWARE;
    cycles.config = PERF_COUNT_HW_CPU_CYCLES;
    cycles.exclude_idle = 0;
    errnum = try(cycles, 0);
    source->uses_cycles = !errnum;
    if (errnum)
        bc_refuse(&source->lacks[BC_ABILITY_CYCLES], BC_CALL_PERF_HARDWARE, errnum,
                  "cannot sample on cycles");
    else
        event->attr = cycles;
    return true;
}

static bool plan_tracepoint(BcPerfPlannedEvent *event, int events_fd, BcPerfReach reach,
                            GError **error)
{
    const BcPerfRole role = event->layout.role;
    uint64_t id;
    if (!bc_tracefs_read(events_fd, tracepoints[role].name, tracepoints[role].field, &id,
                         &event->layout, error))
        return false;
    event->reach = reach;
    event->filter = tracepoints[role].filter;
    event->attr.type = PERF_TYPE_TRACEPOINT;
    event->attr.config = id;
    event->attr.sample_period = 1;
    event->attr.sample_type |= PERF_SAMPLE_RAW;
    return true;
}

static bool try_tracepoints(BcPerfPlan *self, int events_fd, GError **error)
{
    static const BcPerfRole needed[] = {BC_PERF_LEAVING, BC_PERF_WAKING};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        BcPerfPlannedEvent event = self->events[needed[i]];
        if (!plan_tracepoint(&event, events_fd, BC_PERF_ON_CPUS, error))
            return false;
        self->held_fds[i] = open_here(event.attr, -1);
        if (self->held_fds[i] < 0)
            return bc_refuse(error, BC_CALL_PERF_TRACEPOINT, errno, "cannot open the tracepoint %s",
                             tracepoints[needed[i]].name);
    }
    return true;
}

static uint64_t count_own_switches(const BcPerfPlan *self, const char *filter)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_TRACEPOINT,
        .config = self->events[BC_PERF_LEAVING].attr.config,
        .disabled = 1,
    };
    uint64_t count = 0;
    const int fd = open_here(attr, 0);
    if (fd < 0)
        return 0;
    if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) == 0 &&
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0)
        g_usleep(500);
    if (read(fd, &count, sizeof count) != sizeof count)
        count = 0;
    close(fd);
    return count;
}

/* Some kernels from 4.14 to 4.19 report a sleep as 2, which on all others is uninterruptible. */
static bool has_shifted_states(const BcPerfPlan *self)
{
    for (int round = 0; round < 3; round++)
        if (count_own_switches(self, "prev_state == 1") ||
            !count_own_switches(self, "prev_state == 2"))
            return false;
    return true;
}

static bool is_in_first_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == FIRST_PID_NAMESPACE_INODE;
}

static void plan_waits(BcPerfPlan *self, const BcSourceOptions *options, BcSource *source)
{
    const BcPerfReach reach = reach_of(options->switch_scope);
    GError **lack = &source->lacks[BC_ABILITY_WAKERS];
    const int events_fd = bc_tracefs_open(lack);
    self->has_tracepoints = events_fd >= 0 && try_tracepoints(self, events_fd, lack);
    for (BcPerfRole role = 0; self->has_tracepoints && role < BC_PERF_N_ROLES; role++)
        if (tracepoints[role].name)
            plan_tracepoint(&self->events[role], events_fd,
                            role < BC_PERF_N_TASK_ROLES ? reach : BC_PERF_ON_CPUS, NULL);
    if (events_fd >= 0)
        close(events_fd);

    BcPerfPlannedEvent *waits = &self->events[BC_PERF_WAIT_STACKS];
    if (self->has_tracepoints) {
        self->state_shift = has_shifted_states(self);
        self->has_host_ids = is_in_first_pid_namespace();
    } else {
        waits->reach = reach;
        waits->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
        waits->attr.sample_period = 1;
    }
    ask_for_stacks(self, &waits->attr, options->backtrace);
    ask_for_stacks(self, &self->events[BC_PERF_WAKER_STACKS].attr, options->backtrace);
}

static void plan_lives(BcPerfPlan *self, const BcSourceOptions *options, bool is_system_wide)
{
    const BcPerfReach reach = is_system_wide || self->has_tracepoints || self->follows_cgroups
                                  ? BC_PERF_ON_CPUS
                                  : BC_PERF_ON_TASKS;
    const bool has_switches = options->switch_scope != BC_SCOPE_NONE;
    const bool has_older_threads =
        !options->launch_pid || options->follows_cgroup || options->switch_scope == BC_SCOPE_SYSTEM;
    const BcPerfReach sampled = self->events[BC_PERF_SAMPLES].reach;

    self->lives_role = sampled == reach ? BC_PERF_SAMPLES : BC_PERF_LIVES;
    BcPerfPlannedEvent *event = &self->events[self->lives_role];
    event->reach = reach;
    if (has_switches && has_older_threads && sampled < reach_of(options->switch_scope))
        use_clock(&event->attr, BC_PRESENCE_HZ);
    event->attr.task = event->attr.comm = event->attr.comm_exec = 1;
    event->attr.mmap = event->attr.mmap2 = 1;
    event->attr.context_switch = has_switches;

    /* From Linux 5.1. It is the only attribute used here that 4.9 rejects. */
    struct perf_event_attr newer = bc_perf_plan_dummy();
    newer.ksymbol = 1;
    event->attr.ksymbol = reach == BC_PERF_ON_CPUS && self->sees_kernel && !try(newer, -1);
}

static void plan_cgroups(BcPerfPlan *self, const BcSourceOptions *options)
{
    for (BcPerfRole role = 0; role < BC_PERF_N_TASK_ROLES; role++) {
        BcPerfPlannedEvent *event = &self->cgroup_events[role];
        *event = self->events[role];
        event->reach = event->reach == BC_PERF_ON_TASKS || role == BC_PERF_LIVES ? BC_PERF_ON_CGROUP
                                                                                 : BC_PERF_UNUSED;
        event->layout.is_of_cgroup = true;
    }
    struct perf_event_attr *lives = &self->cgroup_events[BC_PERF_LIVES].attr;
    *lives = bc_perf_plan_dummy();
    lives->task = lives->comm = 1;
    lives->context_switch = options->switch_scope != BC_SCOPE_NONE;
}

static void check_kernel(BcPerfPlan *self, const BcSourceOptions *options, BcSource *source)
{
    struct perf_event_attr attr = bc_perf_plan_dummy();
    attr.exclude_kernel = attr.exclude_hv = 0;
    const int errnum = try(attr, 0);
    self->sees_kernel = !errnum;
    for (BcPerfRole role = 0; role < BC_PERF_N_ROLES; role++) {
        self->events[role].attr = errnum ? bc_perf_plan_dummy() : attr;
        self->events[role].layout = (BcPerfLayout){.role = role, .arch = bc_arch_native()};
    }
    if (!errnum)
        return;

    GError **lacks = source->lacks;
    bc_refuse(&lacks[BC_ABILITY_KERNEL_FRAMES], BC_CALL_PERF_KERNEL, errnum,
              "cannot open a perf event that sees the kernel");
    if (options->switch_scope != BC_SCOPE_NONE) {
        lacks[BC_ABILITY_WAIT_STACKS] = g_error_copy(lacks[BC_ABILITY_KERNEL_FRAMES]);
        lacks[BC_ABILITY_WAKERS] = g_error_copy(lacks[BC_ABILITY_KERNEL_FRAMES]);
    }
}

bool bc_perf_plan_make(BcPerfPlan *self, const BcSourceOptions *options, BcSource *source,
                       GError **error)
{
    *self = (BcPerfPlan){.held_fds = {-1, -1}};
    if (!check_own_events(self, error) || !check_targets(options->targets, error))
        return false;
    const bool is_system_wide =
        options->sample_scope == BC_SCOPE_SYSTEM || options->switch_scope == BC_SCOPE_SYSTEM;
    const int errnum = is_system_wide ? try(bc_perf_plan_dummy(), -1) : 0;
    if (errnum)
        return bc_refuse(error, BC_CALL_PERF_CPU, errnum,
                         "cannot open a perf event on a whole CPU");

    self->follows_cgroups = options->follows_cgroup && !try(bc_perf_plan_dummy(), -1);
    check_kernel(self, options, source);
    if (!plan_samples(self, options, source, error))
        return false;
    if (self->sees_kernel && options->switch_scope != BC_SCOPE_NONE)
        plan_waits(self, options, source);
    plan_lives(self, options, is_system_wide);
    for (BcPerfRole role = 0; role < BC_PERF_N_ROLES; role++)
        self->events[role].layout.sample_type = self->events[role].attr.sample_type;
    if (self->follows_cgroups)
        plan_cgroups(self, options);
    return true;
}

void bc_perf_plan_clear(BcPerfPlan *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->held_fds); i++) {
        if (self->held_fds[i] >= 0)
            close(self->held_fds[i]);
        self->held_fds[i] = -1;
    }
}

void bc_perf_plan_set_copy_bytes(BcPerfPlan *self, uint32_t bytes)
{
    for (BcPerfRole role = 0; role < BC_PERF_N_ROLES; role++)
        if (self->events[role].attr.sample_type & PERF_SAMPLE_STACK_USER)
            self->events[role].attr.sample_stack_user = bytes;
    for (BcPerfRole role = BC_PERF_SAMPLES; role < BC_PERF_N_TASK_ROLES; role++)
        self->cgroup_events[role].attr.sample_stack_user =
            self->events[role].attr.sample_stack_user;
}
