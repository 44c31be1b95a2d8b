/* Gives each distinct pair of numbers a dense id, from 1, in order of first appearance.
 *
 * Stack nodes and frames come by the million; this costs 24 bytes for each, in two flat arrays,
 * where a GHashTable needs an allocation for each key. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t a;
    uint64_t b;
} BcPair;

typedef struct BcIntern BcIntern;

BcIntern *bc_intern_new(void);
void bc_intern_free(BcIntern *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcIntern, bc_intern_free)

/* `added` may be NULL. */
uint32_t bc_intern_add(BcIntern *self, BcPair key, bool *added);

/* Returns 0 for a pair that was never added. */
uint32_t bc_intern_find(const BcIntern *self, BcPair key);

BcPair bc_intern_key(const BcIntern *self, uint32_t id);

/* Also the highest id. */
uint32_t bc_intern_count(const BcIntern *self);
