/* How far a selection's samples can be trusted: how many stacks are whole and how many are named,
 * and the modules that are to blame for the rest. */
#pragma once

#include "common/analysis/selection.h"

typedef struct {
    const char *module; /* the report's */
    BcModuleKind kind;
    uint32_t end; /* why unwinding stopped there, as in BcStackNode; 0 for missing names */
    uint64_t samples;
} BcStackFault;

typedef struct {
    uint64_t samples;
    uint64_t whole; /* that reach their root */
    uint64_t named; /* with a name for every frame */

    /* BcStackFault, most samples first. A stack is cut in its outermost frame's module, and is
     * unnamed once in each module that lacks a name for it. */
    GArray *cut;
    GArray *unnamed;
} BcStackQuality;

/* Returns NULL only if cancelled. */
BcStackQuality *bc_stack_quality_new(const BcSelection *selection, BcProgress *progress);
void bc_stack_quality_free(BcStackQuality *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcStackQuality, bc_stack_quality_free)
