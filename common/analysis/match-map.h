/* Where in time a search's matches are: a bit for each grain of each row that has any. */
#pragma once

#include "common/analysis/grains.h"
#include "common/analysis/matches.h"
#include "common/base/progress.h"

typedef enum {
    BC_MATCH_THREAD,
    BC_MATCH_PROCESS,
    BC_MATCH_CONTAINER,
    BC_MATCH_CPU,      /* has samples only */
    BC_MATCH_ALL_CPUS, /* the same; its index is 0 */
    BC_N_MATCH_OWNERS,
} BcMatchOwner;

typedef struct BcMatchMap BcMatchMap;
typedef struct BcMatchBits BcMatchBits;

/* Returns NULL only if cancelled. */
BcMatchMap *bc_match_map_new(BcReport *report, const BcMatches *matches, BcGrains grains,
                             BcProgress *progress);
void bc_match_map_free(BcMatchMap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcMatchMap, bc_match_map_free)

/* The owner's matching waits or samples. NULL where it has none. */
const BcMatchBits *bc_match_map_bits(const BcMatchMap *self, BcMatchOwner owner, uint32_t index,
                                     bool of_waits);

/* The same for several owners together. Use g_free(). */
BcMatchBits *bc_match_map_unite(const BcMatchMap *self, BcMatchOwner owner, const uint32_t *indices,
                                size_t count, bool of_waits);

/* Whether a grain that overlaps `span` has a match. */
bool bc_match_map_has(const BcMatchMap *self, const BcMatchBits *bits, BcSpan span);
