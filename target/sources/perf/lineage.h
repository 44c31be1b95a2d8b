/* Translates forks, exits, renames, execs and mappings.
 *
 * perf reports an exec as it begins, and not its end. The vDSO is the last that an exec maps, so
 * that mapping stands for the end, and the command line is read from /proc then. */
#pragma once

#include "target/sources/perf/scene.h"

void bc_perf_lineage_add(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                         BcPerfRecord *record);

/* For any sign that its exec, if it was in one, is over. A kernel can run without a vDSO. */
void bc_perf_lineage_finish_exec(BcPerfScene *scene, const BcPerfCpu *cpu, BcPerfTask *task,
                                 int64_t time_ns);
