/* One thread's stack over time: in each grain, the wait or the sample that stands for it.
 *
 * A wait is known exactly. A sample stands for the running time that is nearer to it than to any
 * other, up to a sampling period either way, and never past a switch. Other time has no stack. A
 * grain holds what was so at its first moment, or failing that a sample inside it, so a coarse
 * chart is a fair poll of the thread and not a list of everything that it did. */
#pragma once

#include "common/analysis/grains.h"
#include "common/base/progress.h"
#include "common/model/report.h"

typedef struct {
    BcSpan span;       /* a whole wait, as far as the chart reaches, or what a sample stands for */
    int64_t sample_ns; /* its exact time */
    uint32_t stack;    /* BC_NO_INDEX for a wait without one */
    bool is_wait;
} BcChartPiece;

typedef struct BcStackChart BcStackChart;

/* Returns NULL only if cancelled. */
BcStackChart *bc_stack_chart_new(BcReport *report, uint32_t thread, BcGrains grains,
                                 BcProgress *progress);
void bc_stack_chart_free(BcStackChart *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcStackChart, bc_stack_chart_free)

/* What stands for a column, by the same rule as for a grain, or NULL. */
const BcChartPiece *bc_stack_chart_at(const BcStackChart *self, BcSpan column);

/* Enough levels for nine in ten of the grains that are waits, and as many of those that ran. */
size_t bc_stack_chart_usual_depth(const BcStackChart *self);

/* Replaces the uint32_t in `functions` with the levels to draw, outermost first. Left out are the
 * C library's frames that start every thread, and those of a wait below its last call. */
void bc_chart_piece_functions(const BcChartPiece *self, const BcReport *report, GArray *functions);
