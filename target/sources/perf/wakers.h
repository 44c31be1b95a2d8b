/* Translates wake-ups, and follows what each CPU is serving, so that one from an interrupt is not
 * blamed on the thread that it interrupted.
 *
 * A wake-up by a recorded thread comes twice, in either order: from the CPU's event, and with a
 * stack from the thread's. Some kernels also give it to the woken thread's event, with the stack of
 * whoever woke it. Only a recorded waker's stack is used. */
#pragma once

#include "target/sources/perf/scene.h"

void bc_perf_wakers_add(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfTask *task, BcPerfRecord *record);

/* The entry to or exit from an interrupt, or the raising of one. */
void bc_perf_wakers_follow_interrupt(BcPerfCpu *cpu, const BcPerfRecord *record);
