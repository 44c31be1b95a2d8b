/* What a thread or a CPU did over some time. A CPU is running while busy and absent otherwise. */
#pragma once

#include "common/format/rows.h"

#define BC_TALLY_VALUES (BC_N_STATES + 3)

typedef union {
    struct {
        int64_t state_ns[BC_N_STATES];
        int64_t samples;
        int64_t voluntary_switches;
        int64_t involuntary_switches;
    };
    int64_t values[BC_TALLY_VALUES];
} BcTally;

static inline void bc_tally_add(BcTally *self, const BcTally *other)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < BC_TALLY_VALUES; i++)
        self->values[i] += other->values[i];
}

static inline void bc_tally_subtract(BcTally *self, const BcTally *other)
{
    for (size_t i = 0; i < BC_TALLY_VALUES; i++)
        self->values[i] -= other->values[i];
}

/* For sums over threads, which a forged report could make overflow. */
static inline int64_t bc_sum_ns(int64_t a_ns, int64_t b_ns)
{
    return MIN(a_ns + b_ns, 2 * BC_MAX_TIME_NS);
}
