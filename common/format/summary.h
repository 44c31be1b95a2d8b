/* A window's totals for each thread and CPU. The writer stores them; a reader that finds them
 * damaged or cut off works them out again. */
#pragma once

#include "common/format/rows.h"

/* Times must be in order and inside `span`, and states below BC_N_STATES. */
typedef struct {
    BcSpan span;
    GArray *openings; /* BcOpeningRow */
    GArray *changes;  /* BcChangeRow */
    GArray *samples;  /* BcSampleRow */
} BcWindowRows;

/* Fills the empty arrays of BcThreadTotalRow and BcCpuTotalRow. A thread that lacks an opening
 * starts as unknown. */
void bc_summary_compute(const BcWindowRows *window, GArray *thread_totals, GArray *cpu_totals);
