/* What a comparison's times come to: by how much they changed, and whether chance explains it. */
#pragma once

#include "common/analysis/comparison.h"
#include "common/base/quantity.h"

/* One way of reading a comparison. */
typedef struct {
    const BcComparison *comparison;
    BcMeasure measure;
    bool per_second; /* of each selection's range */
} BcReading;

typedef struct {
    int64_t before_ns;
    int64_t after_ns;
    int64_t change_ns;

    /* Three standard deviations of the change, were both sides random samples of the same work.
     * Runs also differ in ways that two reports cannot show. */
    int64_t noise_ns;
    bool is_noise; /* the change is no larger */
} BcDifference;

BcDifference bc_difference_of(BcReading reading, const BcComparedTimes *times);
BcDifference bc_difference_in_all(BcReading reading);

/* The time in stacks that end at a call. */
BcComparedTimes bc_comparison_own_times(const BcComparison *self, uint32_t call);

/* Returns the functions (uint32_t) that have time, each of these groups by the size of its change:
 * those whose own time changed beyond the noise; those whose total did, spread over their callees;
 * those whose own time changed less; and the rest. `n_changed`, unless NULL, counts the first
 * three.
 */
GArray *bc_difference_rank(BcReading reading, size_t *n_changed);

/* Such as "1.20 s, then 1.50 s: +300 ms (+25%)". Use g_free(). */
char *bc_difference_describe(BcReading reading, const BcComparedTimes *times);

BcQuantity bc_difference_change_text(BcDifference self); /* +12.3 ms, -1.20 s, 0 */
BcQuantity bc_difference_ratio_text(BcDifference self);  /* +12%, new, gone */
