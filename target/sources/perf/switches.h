/* Translates switches, with the states and the stacks that are recorded just before them.
 *
 * Why a thread left its CPU comes from the tracepoint, or else from the switch's preemption flag.
 * With neither, as before Linux 4.17, it is unknown, unless /proc shows the thread blocked and no
 * record shows that it has run since: a thread cannot go from runnable to blocked without running.
 */
#pragma once

#include "target/sources/perf/scene.h"

void bc_perf_switches_add_state(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfTask *task,
                                const BcPerfRecord *record);
void bc_perf_switches_add_stack(BcPerfScene *scene, BcPerfTask *task, BcPerfRecord *record);
void bc_perf_switches_add(BcPerfScene *scene, BcPerfCpu *cpu, BcPerfTask *task,
                          const BcPerfRecord *record);

/* For a thread that is seen running, whose switch came before the recording or was lost. */
void bc_perf_switches_add_presence(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                                   int64_t time_ns);

/* Reads /proc for the threads in doubt, and returns the readings. Give them to the other function
 * once the records up to then have been added, and before the outbox is sent. */
GArray *bc_perf_switches_read_doubtful(BcPerfScene *scene);
void bc_perf_switches_settle(BcPerfScene *scene, const GArray *readings);
