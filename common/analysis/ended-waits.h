/* The waits that a wake-up ended in a short stretch of time. Unlike bc_waits_visit(), it reads
 * nothing before that stretch, however long ago the waits began, and little after it. */
#pragma once

#include "common/analysis/waits.h"

/* Returns BcWait, whole and in the order of their ends, or NULL if cancelled. They are those of
 * `thread`, or with `as_waker` those that it ended, from just after `span` starts until it ends.
 * Their latencies are not filled in. */
GArray *bc_waits_ended_in(BcReport *report, BcSpan span, uint32_t thread, bool as_waker,
                          BcProgress *progress);
