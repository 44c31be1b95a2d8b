/* What one window weighs by thread and stack, without the times of its events. */
#pragma once

#include "common/model/report.h"

typedef enum {
    BC_DIGEST_SAMPLES,
    BC_DIGEST_WAITS, /* nanoseconds, of the waits that are not carried */
    BC_N_DIGEST_KINDS,
} BcDigestKind;

typedef struct BcDigest BcDigest;

/* Reads the file, and keeps what lies inside `range`. It is one allocation: use g_free(). */
BcDigest *bc_digest_new(BcReport *report, BcDigestKind kind, size_t window, BcSpan range);

size_t bc_digest_bytes(const BcDigest *self);

/* `threads` says which of the report's count. `weights` has an element for each of its stacks, and
 * for waits one more, for those that have no stack. */
void bc_digest_add_to(const BcDigest *self, const bool *threads, uint64_t *weights);
