/* All of a report's stacks as one tree of functions, after any filters. It has no weights, so it is
 * made once and serves every selection. It never changes, and any thread may use it.
 *
 * Paths are numbered depth first from the root, 0: those below `i` run from `i + 1` up to its
 * `end`, and a child's `end` is its next sibling. */
#pragma once

#include "common/analysis/recipe.h"

/* Besides the report's functions there are two that stand for weight without frames. */
#define BC_N_STAND_INS 2
uint32_t bc_call_function_no_stack(const BcReport *report); /* for waits that lack one */
uint32_t bc_call_function_hidden(const BcReport *report);   /* where every frame is hidden */
size_t bc_call_function_count(const BcReport *report);
const BcFunction *bc_call_function(const BcReport *report, uint32_t function);

typedef struct {
    uint32_t function; /* BC_NO_INDEX in the root */
    uint32_t parent;   /* BC_NO_INDEX in the root */
    uint32_t end;
} BcCallPath;

typedef struct {
    BcCallPath *paths;
    uint32_t n_paths;

    /* Each stack's path, and last that of a missing stack. It is never the root, and is BC_NO_INDEX
     * where a filter dropped the stack. */
    uint32_t *of_stack;
    size_t n_stacks; /* without that last */
} BcCallPaths;

/* These block, and return NULL only if cancelled. */
BcCallPaths *bc_call_paths_new(const BcReport *report, BcProgress *progress);
BcCallPaths *bc_call_paths_filter(const BcCallPaths *self, const BcReport *report, BcFilter filter,
                                  BcProgress *progress);

BcCallPaths *bc_call_paths_ref(BcCallPaths *self);
void bc_call_paths_unref(BcCallPaths *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCallPaths, bc_call_paths_unref)
