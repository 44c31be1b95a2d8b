/* Lets one thread watch and cancel long work on another. Workers accept NULL for none. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int permille;
    int cancelled;
} BcProgress;

static inline void bc_progress_cancel(BcProgress *self)
{
    g_atomic_int_set(&self->cancelled, 1);
}

static inline double bc_progress_fraction(BcProgress *self)
{
    return g_atomic_int_get(&self->permille) / 1000.0;
}

/* Returns false once the work is cancelled. */
static inline bool bc_progress_step(BcProgress *self, uint64_t done, uint64_t total)
{
    if (!self)
        return true;
    g_atomic_int_set(&self->permille, total ? (int)(1000.0 * (double)done / (double)total) : 0);
    return !g_atomic_int_get(&self->cancelled);
}
