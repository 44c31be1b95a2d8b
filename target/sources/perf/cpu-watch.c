#include "target/sources/perf/cpu-watch.h"

#include "target/sources/perf/perf-event.h"

#include <unistd.h>

/* A check interrupts every CPU, so it is rarer than a drain. */
#define CHECK_INTERVAL_US (200 * 1000)

/* An event that does nothing, whose time stands still once it has died. */
typedef struct {
    int fd;
    uint64_t enabled_ns;
} Canary;

struct BcCpuWatch {
    unsigned n_cpus;
    Canary *canaries;
    int64_t next_check_us;
    unsigned changes; /* atomic */
};

static Canary open_canary(unsigned cpu)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
    };
    return (Canary){bc_perf_event_open(&attr, -1, (int)cpu)};
}

static bool has_advanced(Canary *canary)
{
    const uint64_t before_ns = canary->enabled_ns;
    uint64_t count_and_time[2];
    if (read(canary->fd, count_and_time, sizeof count_and_time) == sizeof count_and_time)
        canary->enabled_ns = count_and_time[1];
    return canary->enabled_ns != before_ns;
}

/* The first reading has advanced also if it died since the last check. A coarse clock may need a
 * moment to advance again. */
static bool is_alive(Canary *canary)
{
    has_advanced(canary);
    if (has_advanced(canary))
        return true;
    g_usleep(100);
    return has_advanced(canary);
}

BcCpuWatch *bc_cpu_watch_new(void)
{
    BcCpuWatch *self = g_new0(BcCpuWatch, 1);
    self->n_cpus = bc_perf_event_cpu_count();
    self->canaries = g_new(Canary, self->n_cpus);
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        self->canaries[cpu] = open_canary(cpu);
    return self;
}

void bc_cpu_watch_free(BcCpuWatch *self)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        if (self->canaries[cpu].fd >= 0)
            close(self->canaries[cpu].fd);
    g_free(self->canaries);
    g_free(self);
}

void bc_cpu_watch_check(BcCpuWatch *self, void (*reopen)(unsigned cpu, void *data), void *data)
{
    const int64_t now_us = g_get_monotonic_time();
    if (now_us < self->next_check_us)
        return;
    self->next_check_us = now_us + CHECK_INTERVAL_US;

    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        Canary *canary = &self->canaries[cpu];
        const bool was_online = canary->fd >= 0;
        if (was_online && is_alive(canary))
            continue;
        if (was_online)
            close(canary->fd);
        *canary = open_canary(cpu);
        if (was_online || canary->fd >= 0)
            g_atomic_int_inc(&self->changes);
        if (canary->fd >= 0)
            reopen(cpu, data);
    }
}

void bc_cpu_watch_describe(const BcCpuWatch *self, BcCatalog *catalog)
{
    const unsigned changes = g_atomic_int_get(&self->changes);
    bc_catalog_set_counter(catalog, "cpu_changes", changes);
    if (changes)
        bc_catalog_add_note(
            catalog,
            "a CPU went offline or came online: up to 0.3 s of its events are "
            "missing each time that it came online",
            "keep the CPUs online while recording; on a Jetson, keep one power mode");
}
