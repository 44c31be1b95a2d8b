/* The top-down tree of a selection's samples: a histogram of stacks, then one reverse pass. */
#pragma once

#include "common/analysis/selection.h"

/* Node 0 is the root, which stands for the whole selection. Siblings are adjacent, heaviest first,
 * so the nth child is `first_child + n`. Truncated stacks hang under a function [truncated]. */
typedef struct {
    uint32_t function; /* BC_NO_INDEX in the root */
    uint32_t parent;   /* BC_NO_INDEX in the root */
    uint32_t first_child;
    uint32_t n_children;
    uint64_t total;
    uint64_t self;
} BcCallNode;

typedef struct BcCallTree BcCallTree;

/* It blocks, and returns NULL only if cancelled. */
BcCallTree *bc_call_tree_new(const BcSelection *selection, BcProgress *progress);
void bc_call_tree_free(BcCallTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCallTree, bc_call_tree_free)

const BcCallNode *bc_call_tree_nodes(const BcCallTree *self, size_t *count);

/* The tree of any weights: `weights` has one for each of bc_report_stacks(). */
BcCallTree *bc_call_tree_new_weighted(const BcReport *report, const uint64_t *weights);
