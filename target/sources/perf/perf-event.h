/* Opening perf events. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* The highest number of a CPU that is present, online or not, plus one. */
unsigned bc_perf_event_cpu_count(void);

/* An event that counts nothing, and whose records end with these fields, by the monotonic clock. */
struct perf_event_attr bc_perf_event_dummy(uint64_t sample_type);

/* These return a descriptor, or -1 with errno set. */
int bc_perf_event_open(struct perf_event_attr *attr, int pid, int cpu);
int bc_perf_event_open_on_cgroup(struct perf_event_attr *attr, int folder_fd, int cpu);

/* For an event that got EINVAL. Fails with BC_ERROR_USAGE if its rate is above the kernel's limit.
 */
bool bc_perf_event_check_rate(uint64_t hz, GError **error);
