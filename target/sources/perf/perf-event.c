#include "target/sources/perf/perf-event.h"

#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

unsigned bc_perf_event_cpu_count(void)
{
    g_autofree char *list = NULL; /* such as 0-3,8-11 */
    if (!g_file_get_contents("/sys/devices/system/cpu/present", &list, NULL, NULL))
        return sysconf(_SC_NPROCESSORS_CONF);
    const char *last = strrchr(g_strdelimit(list, ",", '-'), '-');
    return strtoul(last ? last + 1 : list, NULL, 10) + 1;
}

struct perf_event_attr bc_perf_event_dummy(uint64_t sample_type)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = sample_type,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static int open_with(struct perf_event_attr *attr, int target, int cpu, unsigned long flags)
{
    attr->size = sizeof *attr;
    return (int)syscall(SYS_perf_event_open, attr, target, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

int bc_perf_event_open(struct perf_event_attr *attr, int pid, int cpu)
{
    return open_with(attr, pid, cpu, 0);
}

int bc_perf_event_open_on_cgroup(struct perf_event_attr *attr, int folder_fd, int cpu)
{
    return open_with(attr, folder_fd, cpu, PERF_FLAG_PID_CGROUP);
}

bool bc_perf_event_check_rate(uint64_t hz, GError **error)
{
    g_autofree char *limit = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/perf_event_max_sample_rate", &limit, NULL, NULL) ||
        hz <= g_ascii_strtoull(limit, NULL, 10))
        return true;
    return bc_fail(error, BC_ERROR_USAGE,
                   "cannot sample at %u Hz: this kernel allows %s at most\n"
                   "  choose a lower rate with -F",
                   (unsigned)hz, g_strchomp(limit));
}
