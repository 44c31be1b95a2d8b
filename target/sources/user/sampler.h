/* Decides, at each tick, which threads to read and which of them to stop for a sample.
 *
 * A thread earns a sample for each period of its own CPU time, and is stopped only while /proc
 * shows it runnable. A stack stands for all the samples that are due, so waiting for a CPU earns
 * nothing and a late tick loses nothing.
 *
 * A thread that has slept for a while is dormant. Dormant threads are read a few at a tick, and
 * faster while a process's CPU clock shows work that none of its threads was seen to do. */
#pragma once

#include "target/sources/user/snapshot.h"

typedef struct BcSampler BcSampler;

/* `sample_hz` is 0 for no samples. Free the tracees' table first. */
BcSampler *bc_sampler_new(BcTracees *tracees, uint32_t sample_hz, enum bc_backtrace backtrace);
void bc_sampler_free(BcSampler *self);

int64_t bc_sampler_tick_ns(const BcSampler *self);

/* The thread is new, or has shown a sign of life. */
void bc_sampler_watch(BcSampler *self, BcTracee *thread);

/* Reads the threads that are due, and interrupts those to sample. After each one that is likely
 * to stop at once, it calls `await_stop`, which may handle any stop of that thread. `due_ns` is
 * when the timer expired. */
void bc_sampler_tick(BcSampler *self, int64_t due_ns, void (*await_stop)(uint32_t tid, void *data),
                     void *data);

/* At any stop of an interrupted thread: the first while it is held, the second once it runs. */
void bc_sampler_take(BcSampler *self, BcTracee *thread, const BcMachine *machine);
void bc_sampler_finish(BcSampler *self, BcTracee *thread);

/* Those of processes whose memory we may not read. Any thread may call it. */
int bc_sampler_closed_samples(BcSampler *self);
