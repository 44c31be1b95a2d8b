#include "target/sources/perf/perf-event.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

unsigned bc_perf_event_cpu_count(void)
{
    g_autofree char *list = NULL; /* such as 0-3,8-11 */
    if (!g_file_get_contents("/sys/devices/system/cpu/present", &list, NULL, NULL))
        return sysconf(_SC_NPROCESSORS_CONF);
    const char *last = strrchr(g_strdelimit(list, ",", '-'), '-');
    return strtoul(last ? last + 1 : list, NULL, 10) + 1;
}

int bc_perf_event_open(struct perf_event_attr *attr, int pid, int cpu)
{
    attr->size = sizeof *attr;
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_descriptor(void *element)
{
    if (*(int *)element >= 0)
        close(*(int *)element);
}

GArray *bc_perf_event_open_per_cpu(struct perf_event_attr *attr)
{
    GArray *fds = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(fds, close_descriptor);
    for (unsigned cpu = 0, count = bc_perf_event_cpu_count(); cpu < count; cpu++) {
        const int fd = bc_perf_event_open(attr, -1, (int)cpu);
        if (fd < 0 && errno != ENODEV) {
            const int errnum = errno;
            g_array_unref(fds);
            errno = errnum;
            return NULL;
        }
        g_array_append_val(fds, fd);
    }
    return fds;
}
