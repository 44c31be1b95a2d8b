#include "target/sources/bpf/timers.h"

#include "target/sources/perf/perf-event.h"
#include "target/sources/refusal.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct BcTimers {
    struct perf_event_attr attr;
    int program_fd;
    unsigned n_cpus;
    int fds[]; /* -1 for a CPU that is offline */
};

static bool fail_to_open(const BcTimers *self, int errnum, GError **error)
{
    if (self->attr.type == PERF_TYPE_HARDWARE)
        return bc_refuse(error, BC_CALL_PERF_HARDWARE, errnum, "cannot sample on cycles");
    if (errnum == EINVAL && !bc_perf_event_check_rate(self->attr.sample_freq, error))
        return false;
    return bc_refuse(error, BC_CALL_PERF_CPU, errnum, "cannot open the sampling timers");
}

BcTimers *bc_timers_new(uint32_t hz, bool counts_cycles, GError **error)
{
    const unsigned n_cpus = bc_perf_event_cpu_count();
    BcTimers *self = g_malloc0(sizeof *self + n_cpus * sizeof *self->fds);
    self->attr = (struct perf_event_attr){
        .type = counts_cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = counts_cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
        .freq = 1,
        .sample_freq = hz,
        .disabled = 1,
        .exclude_idle = !counts_cycles, /* ARM's PMU refuses it */
    };
    bool has_any = false;
    for (; self->n_cpus < n_cpus; self->n_cpus++) {
        const int fd = bc_perf_event_open(&self->attr, -1, (int)self->n_cpus);
        if (fd < 0 && errno != ENODEV)
            break;
        self->fds[self->n_cpus] = fd;
        has_any |= fd >= 0;
    }
    if (has_any && self->n_cpus == n_cpus)
        return self;
    fail_to_open(self, errno, error);
    bc_timers_free(self);
    return NULL;
}

void bc_timers_free(BcTimers *self)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        if (self->fds[cpu] >= 0)
            close(self->fds[cpu]);
    g_free(self);
}

static bool start_cpu(const BcTimers *self, unsigned cpu)
{
    const int fd = self->fds[cpu];
    return fd < 0 || (ioctl(fd, PERF_EVENT_IOC_SET_BPF, self->program_fd) == 0 &&
                      ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
}

bool bc_timers_start(BcTimers *self, int program_fd, GError **error)
{
    self->program_fd = program_fd;
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        if (!start_cpu(self, cpu))
            return bc_refuse(error, BC_CALL_BPF, errno, "cannot start the sampling timers");
    return true;
}

void bc_timers_restart_cpu(BcTimers *self, unsigned cpu)
{
    if (self->fds[cpu] >= 0)
        close(self->fds[cpu]);
    self->fds[cpu] = bc_perf_event_open(&self->attr, -1, (int)cpu);
    start_cpu(self, cpu);
}
