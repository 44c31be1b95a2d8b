/* For the workloads that spend 60, 30 and 10% of their time in three functions. */
#pragma once

#include "tests/integration/cases/cases.h"

/* Of the stacks that match `whole`, those that match each of `parts` have those shares, within 3
 * points. */
static inline void bc_assert_shares(const BcStacks *stacks, const char *whole,
                                    const char *const parts[3])
{
    static const double percents[] = {60, 30, 10};
    const int64_t all = bc_stacks_weigh(stacks, whole);
    g_assert_cmpint(all, >=, 200);
    for (size_t i = 0; i < G_N_ELEMENTS(percents); i++) {
        const double percent = 100.0 * (double)bc_stacks_weigh(stacks, parts[i]) / (double)all;
        g_test_message("measured: %.1f%% for %.0f%%", percent, percents[i]);
        g_assert_cmpfloat_with_epsilon(percent, percents[i], 3);
    }
}
