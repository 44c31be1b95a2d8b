/* Traces a tree of processes: seizes them, follows their forks and execs, and passes every signal
 * and stop of job control on as it came.
 *
 * Linux ties a tracee to one thread, and lets go of it as that thread ends, wherever the tracee is
 * and without waking it. That is the only way in which this ever detaches. A later thread can take
 * over. The functions from `begin` to `end` are for the tracing thread. */
#pragma once

#include "target/sources/python-table.h"
#include "target/sources/source.h"
#include "target/sources/user/outbox.h"
#include "target/sources/user/watchdog.h"

typedef struct BcTracer BcTracer;

typedef struct {
    uint32_t sample_hz; /* 0 for no samples */
    enum bc_backtrace backtrace;
    bool reports_threads;
    bool reports_states;
    BcPythonTable *pythons;
    int drain_fd; /* an eventfd, which is written when a child of ours has ended, or in a hurry */
} BcTracerOptions;

typedef struct {
    int restarted_calls;
    int refused_threads;
    int privileged_execs;
    int closed_samples;
} BcTracerCounts;

BcTracer *bc_tracer_new(const BcTracerOptions *options, BcOutbox *outbox);
void bc_tracer_free(BcTracer *self);

/* Starts the ticks, and seizes again what an earlier thread traced. */
bool bc_tracer_begin(BcTracer *self, GError **error);

/* Our command, before its exec. Returns false with errno. */
bool bc_tracer_add_held(BcTracer *self, uint32_t pid);

/* A running process. Threads that may not be traced are counted. */
void bc_tracer_add_process(BcTracer *self, uint32_t pid);

/* Handles stops until the next tick, and then that tick. */
void bc_tracer_step(BcTracer *self);

/* Waits briefly for the interrupts that are under way. The thread must then end. */
void bc_tracer_end(BcTracer *self);

/* Any thread may call these two. */
BcWatchdog *bc_tracer_watchdog(BcTracer *self);
BcTracerCounts bc_tracer_counts(BcTracer *self);
