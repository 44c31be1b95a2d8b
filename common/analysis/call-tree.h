/* A call profile as a tree to be shown: top-down, bottom-up, or a flat list.
 *
 * A node's children are made when it is first opened, so the cost follows what is looked at. (In
 * full, a bottom-up tree has a node for each frame of each stack.) Use it from one thread. */
#pragma once

#include "common/analysis/call-profile.h"
#include "common/analysis/selection.h"

#define BC_CALL_ROOT 0

/* The root stands for the whole profile. Siblings are adjacent, heaviest first, so the nth child is
 * `first_child + n`. Truncated stacks hang under a function [truncated]. */
typedef struct {
    uint32_t function;    /* for bc_call_function(); BC_NO_INDEX in the root */
    uint32_t parent;      /* BC_NO_INDEX in the root */
    uint32_t first_child; /* these two are 0 until it is opened */
    uint32_t n_children;
    uint64_t total;
    uint64_t self;       /* bottom-up, only the root's children have any */
    uint64_t waiting_ns; /* the blocked part of `total` */
    bool has_children;
} BcCallNode;

typedef struct BcCallTree BcCallTree;

/* These come with the root opened. The last has `nodes`, in their order, as the root's children. */
BcCallTree *bc_call_tree_new_top_down(BcCallProfile *profile);
BcCallTree *bc_call_tree_new_bottom_up(BcCallProfile *profile);
BcCallTree *bc_call_tree_new_flat(BcCallProfile *profile, const BcCallNode *nodes, size_t count);

/* Top-down, of a selection's samples. It blocks, and returns NULL only if cancelled. */
BcCallTree *bc_call_tree_new(const BcSelection *selection, BcProgress *progress);

/* Top-down, of any counts: `weights` has one for each of bc_report_stacks(). */
BcCallTree *bc_call_tree_new_weighted(BcReport *report, const uint64_t *weights);

void bc_call_tree_free(BcCallTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCallTree, bc_call_tree_free)

BcCallProfile *bc_call_tree_profile(const BcCallTree *self);
bool bc_call_tree_is_bottom_up(const BcCallTree *self);

BcCallNode bc_call_tree_node(const BcCallTree *self, uint32_t node);
BcCallNode bc_call_tree_open(BcCallTree *self, uint32_t node);

/* Opens every node. */
const BcCallNode *bc_call_tree_nodes(BcCallTree *self, size_t *count);

/* Returns the functions (uint32_t) on the way from the root to `node`. */
GArray *bc_call_tree_trail(const BcCallTree *self, uint32_t node);

/* The node as far along such a trail, which may be another tree's, as this one goes. */
uint32_t bc_call_tree_follow(BcCallTree *self, const GArray *trail);

/* A node that shows the last call of one of the profile's paths, which must have weight. */
uint32_t bc_call_tree_find_path(BcCallTree *self, uint32_t path);
