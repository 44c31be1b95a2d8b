/* Ends a deadlock between the tracer and an exec.
 *
 * An exec kills the process's other threads, and waits with a lock held until their tracer has
 * reaped them. A seize takes that lock, and so does a read of memory before Linux 5.7. So while the
 * tracer makes no progress, another thread reaps for it. */
#pragma once

#include <stdint.h>

#define BC_WATCHDOG_INTERVAL_US 50000

typedef struct BcWatchdog BcWatchdog;

BcWatchdog *bc_watchdog_new(void);
void bc_watchdog_free(BcWatchdog *self);

/* For the tracer, at each tick. Returns a thread that was reaped for it, until it returns 0. */
uint32_t bc_watchdog_greet(BcWatchdog *self);

/* For the other thread, at each interval. */
void bc_watchdog_check(BcWatchdog *self, uint32_t tracer_tid);
