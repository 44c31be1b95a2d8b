/* Opening perf events. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

/* The highest number of a CPU that is present, online or not, plus one. */
unsigned bc_perf_event_cpu_count(void);

/* Returns a descriptor, or -1 with errno set. */
int bc_perf_event_open(struct perf_event_attr *attr, int pid, int cpu);

/* Returns an array of descriptors by CPU, with -1 for one that is offline, or NULL with errno set.
 * Freeing the array closes them. */
GArray *bc_perf_event_open_per_cpu(struct perf_event_attr *attr);
