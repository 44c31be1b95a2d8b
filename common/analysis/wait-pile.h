/* Some of one thread's waits: their totals, and the longest of them. Piles can be merged, and the
 * result does not depend on the order. Of two equally long waits the earlier counts as longer. */
#pragma once

#include "common/analysis/waits.h"

/* A zeroed one is empty. */
typedef struct {
    BcWaitTotals totals;
    int64_t floor_ns; /* a shorter wait is not worth keeping */
    uint64_t order;   /* the lowest of its waits' */
    BcWait *longest;  /* longest first */
    uint32_t n_longest;
} BcWaitPile;

/* `limit` is how many to keep, at least 1. For one pile it must never rise. */
void bc_wait_pile_add(BcWaitPile *self, const BcWait *wait, uint64_t order, size_t limit);

/* Empties `other` into `self`. */
void bc_wait_pile_merge(BcWaitPile *self, BcWaitPile *other, size_t limit);

void bc_wait_pile_clear(BcWaitPile *self);
