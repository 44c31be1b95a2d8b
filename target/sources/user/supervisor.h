/* Runs a tracer on a thread of its own, so that no tracee ever waits for the rest of the collector.
 *
 * A stopped tracer would freeze each tracee at its next signal or fork. So on Ctrl+Z and the like
 * the tracing thread ends before this process stops, and another starts when it continues.
 * There is one at a time in a process. */
#pragma once

#include "target/sources/user/tracer.h"

typedef struct BcSupervisor BcSupervisor;

/* Returns once the command `held_pid`, unless that is 0, and the processes in `pids` are traced. */
BcSupervisor *bc_supervisor_new(BcTracer *tracer, uint32_t held_pid, const GArray *pids,
                                GError **error);

/* Returns once every tracee is let go. */
void bc_supervisor_free(BcSupervisor *self);

/* Returns once it is traced. */
void bc_supervisor_add_process(BcSupervisor *self, uint32_t pid);

/* Runs `func` on a new thread, and returns once Linux has let go of all that it traced. `watchdog`
 * may be NULL. */
void bc_supervisor_run_thread(void (*func)(void *data), void *data, BcWatchdog *watchdog);
