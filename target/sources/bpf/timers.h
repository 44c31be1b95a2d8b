/* The perf event on each CPU that runs the sampling program. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct BcTimers BcTimers;

/* They count the PMU's cycles or the clock, and are stopped until bc_timers_start(). */
BcTimers *bc_timers_new(uint32_t hz, bool counts_cycles, GError **error);
void bc_timers_free(BcTimers *self);

bool bc_timers_start(BcTimers *self, int program_fd, GError **error);

/* For a CPU that has come online since the start. */
void bc_timers_restart_cpu(BcTimers *self, unsigned cpu);
