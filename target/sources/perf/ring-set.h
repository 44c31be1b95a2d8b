/* Each CPU's rings, as large as locked memory allows, and the size of stack copy that suits them.
 *
 * The rings belong to idle events on our own thread, so they outlast any target, and any CPU's time
 * offline. The stacks of waits and wakers have a ring of their own: a storm of switches overflows
 * that one, and costs no samples or states. */
#pragma once

#include "target/sources/perf/plan.h"
#include "target/sources/perf/ring.h"

typedef struct BcPerfRingSet BcPerfRingSet;

typedef enum {
    BC_PERF_MAIN_RING,
    BC_PERF_STACK_RING,
    BC_PERF_RINGS_PER_CPU,
} BcPerfRingKind;

/* The source's descriptor, an epoll, becomes readable as they fill. Sets its
 * lacks[BC_ABILITY_FULL_RINGS], and the plan's size of copy. */
BcPerfRingSet *bc_perf_ring_set_new(BcPerfPlan *plan, BcSource *source, GError **error);
void bc_perf_ring_set_free(BcPerfRingSet *self);

/* Sends an event's records to the ring for its role. Returns false with errno set. */
bool bc_perf_ring_set_connect(const BcPerfRingSet *self, int fd, BcPerfRole role, unsigned cpu);

/* Returns whether the ring was so full that it may have lost records, which it reports only with
 * the next that it takes. */
bool bc_perf_ring_set_drain(BcPerfRingSet *self, unsigned cpu, BcPerfRingKind kind,
                            BcPerfRecordFunc func, void *data);

/* A paused ring counts its records as lost, and the kernel copies no stacks for it. */
void bc_perf_ring_set_pause_stacks(const BcPerfRingSet *self, unsigned cpu, bool is_paused);

/* Makes the main ring report what it has lost. Only the thread that made the set may call it. */
void bc_perf_ring_set_prompt(const BcPerfRingSet *self, unsigned cpu);
