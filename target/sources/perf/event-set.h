/* The open events of a plan, each writing to its CPU's ring. */
#pragma once

#include "target/sources/perf/ring-set.h"

typedef struct BcPerfEventSet BcPerfEventSet;

/* Both must outlive it. */
BcPerfEventSet *bc_perf_event_set_new(const BcPerfPlan *plan, const BcPerfRingSet *rings);
void bc_perf_event_set_free(BcPerfEventSet *self);

/* Opens the events on a whole CPU, in place of any that it had. One that is offline is no error. */
bool bc_perf_event_set_open_cpu(BcPerfEventSet *self, unsigned cpu, GError **error);

/* Starts those events, and any that are opened later. */
void bc_perf_event_set_start(BcPerfEventSet *self);

/* Opens the events on a thread, which its later threads and children inherit. They start at once,
 * or at its exec. Returns 0 or an errno. */
int bc_perf_event_set_open_thread(BcPerfEventSet *self, uint32_t tid, bool awaits_exec);

/* Opens and starts the events on a cgroup, on each CPU now and as it comes online. Returns false,
 * and leaves none, if the kernel refuses any. */
bool bc_perf_event_set_open_cgroup(BcPerfEventSet *self, const char *folder);

/* Returns NULL for an event that is not one of these. */
const BcPerfLayout *bc_perf_event_set_layout(const BcPerfEventSet *self, uint64_t event_id);

/* Whether every kind of interrupt is traced. It is known once they are started. */
bool bc_perf_event_set_traces_interrupts(const BcPerfEventSet *self);

/* Closes the events on tasks, and stops the others. Their records can still be decoded. */
void bc_perf_event_set_stop(BcPerfEventSet *self);

/* Closes the rest, which takes the kernel tens of milliseconds for each tracepoint. Another thread
 * may do it. */
void bc_perf_event_set_close(BcPerfEventSet *self);
