/* Lets one thread watch and cancel long work on another. Workers accept NULL for none. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int permille;
    int cancelled;
    int before_permille, after_permille; /* of the work, outside the stage in hand */
} BcProgress;

static inline void bc_progress_cancel(BcProgress *self)
{
    g_atomic_int_set(&self->cancelled, 1);
}

static inline double bc_progress_fraction(BcProgress *self)
{
    return g_atomic_int_get(&self->permille) / 1000.0;
}

/* For work in stages: the steps that follow fill this part of the whole. */
static inline void bc_progress_stage(BcProgress *self, int from_permille, int to_permille)
{
    if (!self)
        return;
    self->before_permille = from_permille;
    self->after_permille = 1000 - to_permille;
}

/* Returns false once the work is cancelled. */
static inline bool bc_progress_step(BcProgress *self, uint64_t done, uint64_t total)
{
    if (!self)
        return true;
    const double stage = 1000 - self->before_permille - self->after_permille;
    g_atomic_int_set(&self->permille,
                     self->before_permille +
                         (total ? (int)(stage * (double)done / (double)total) : 0));
    return !g_atomic_int_get(&self->cancelled);
}
