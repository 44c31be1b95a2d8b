/* Samples and waiting time by stack, for any range and threads, mostly without reading the file.
 *
 * Each window is read once into a digest (see digest.h), which is kept up to a limit, and only the
 * two at a range's edges are read again. Waits that may outlast their window are listed by thread.
 * Any thread may call these. */
#pragma once

#include "common/model/report.h"

/* `threads` says which of the report's count. `weights` has an element for each of its stacks.
 * These return false only if cancelled. */
bool bc_report_add_samples(BcReport *self, BcSpan range, const bool *threads, uint64_t *weights,
                           BcProgress *progress);

/* In nanoseconds. `weights` has one more element, for waits without a stack. The result is only
 * right where bc_report_is_whole() holds afterwards. */
bool bc_report_add_waits(BcReport *self, BcSpan range, const bool *threads, uint64_t *weights,
                         BcProgress *progress);

/* Starts to make the digests on a thread of low priority, for a caller that will ask many times. */
void bc_report_prepare_weights(BcReport *self);
