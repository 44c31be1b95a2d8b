#include "common/analysis/call-tree.h"

#include "common/analysis/samples.h"

#include <stdlib.h>
#include <string.h>

/* Where a node's children come from. Top-down, `first` is its path. Bottom-up, it owns `count` of
 * the tree's leaves from `first`, whose paths have been moved up to the next caller. */
typedef struct {
    uint32_t first;
    uint32_t count;
} Origin;

typedef struct {
    BcCallNode node;
    Origin origin;
} Child;

struct BcCallTree {
    BcCallProfile *profile;
    GArray *nodes;
    GArray *origins;

    /* Only bottom-up. */
    BcCallLeaf *leaves;
    uint32_t *child_of_function; /* while opening: a place among the children, plus one */
};

static BcCallNode *node_at(const BcCallTree *self, uint32_t node)
{
    return &g_array_index(self->nodes, BcCallNode, node);
}

static BcCallTree *tree_new(BcCallProfile *profile)
{
    BcCallTree *self = g_new0(BcCallTree, 1);
    self->profile = bc_call_profile_ref(profile);
    self->nodes = g_array_new(false, false, sizeof(BcCallNode));
    self->origins = g_array_new(false, false, sizeof(Origin));
    const BcCallNode root = {BC_NO_INDEX, BC_NO_INDEX, .total = profile->totals[0],
                             .waiting_ns = bc_call_profile_waiting_ns(profile, 0),
                             .has_children = profile->totals[0] > 0};
    g_array_append_val(self->nodes, root);
    g_array_append_vals(self->origins, &(Origin){0}, 1);
    return self;
}

static void list_callees(const BcCallProfile *profile, uint32_t path, GArray *children)
{
    const BcCallPath *paths = profile->paths->paths;
    for (uint32_t i = path + 1; i < paths[path].end; i = paths[i].end) {
        if (!profile->totals[i])
            continue;
        Child child = {{paths[i].function, .total = profile->totals[i],
                        .self = bc_call_profile_self(profile, i),
                        .waiting_ns = bc_call_profile_waiting_ns(profile, i)},
                       {i}};
        child.node.has_children = child.node.self != child.node.total;
        g_array_append_val(children, child);
    }
}

static BcCallLeaf *copy_leaves(const BcCallLeaf *leaves, size_t count)
{
    return count ? memcpy(g_new(BcCallLeaf, count), leaves, count * sizeof *leaves) : NULL;
}

static Child *child_for_leaf(BcCallTree *self, const BcCallLeaf *leaf, GArray *children)
{
    const uint32_t function = self->profile->paths->paths[leaf->path].function;
    uint32_t *place = &self->child_of_function[function];
    if (!*place)
        *place = g_array_append_vals(children, &(Child){{function}}, 1)->len;
    return &g_array_index(children, Child, *place - 1);
}

/* A counting sort of the node's leaves by their next function. Those that end there drop out. */
static void list_callers(BcCallTree *self, Origin origin, bool is_root, GArray *children)
{
    const BcCallPath *paths = self->profile->paths->paths;
    g_autofree BcCallLeaf *leaves = copy_leaves(&self->leaves[origin.first], origin.count);
    for (uint32_t i = 0; i < origin.count; i++) {
        Child *child = child_for_leaf(self, &leaves[i], children);
        child->node.total += leaves[i].weight;
        child->node.waiting_ns += leaves[i].waiting_ns;
        child->origin.count += paths[leaves[i].path].parent != 0;
    }
    for (uint32_t i = 0, end = origin.first; i < children->len; i++) {
        Child *child = &g_array_index(children, Child, i);
        child->origin.first = end += child->origin.count;
        child->node.has_children = child->origin.count > 0;
        child->node.self = is_root ? child->node.total : 0;
    }
    for (uint32_t i = 0; i < origin.count; i++) {
        Child *child = child_for_leaf(self, &leaves[i], children);
        leaves[i].path = paths[leaves[i].path].parent;
        if (leaves[i].path)
            self->leaves[--child->origin.first] = leaves[i];
    }
    for (uint32_t i = 0; i < children->len; i++)
        self->child_of_function[g_array_index(children, Child, i).node.function] = 0;
}

static int heaviest_first(const void *a, const void *b, void *report)
{
    const BcCallNode *left = &((const Child *)a)->node, *right = &((const Child *)b)->node;
    if (left->total != right->total)
        return left->total > right->total ? -1 : 1;
    const BcFunction *first = bc_call_function(report, left->function);
    const BcFunction *second = bc_call_function(report, right->function);
    return strcmp(first->name, second->name) ?: strcmp(first->module, second->module);
}

BcCallNode bc_call_tree_open(BcCallTree *self, uint32_t node)
{
    if (node_at(self, node)->first_child || !node_at(self, node)->has_children)
        return *node_at(self, node);

    g_autoptr(GArray) children = g_array_new(false, false, sizeof(Child));
    const Origin origin = g_array_index(self->origins, Origin, node);
    if (bc_call_tree_is_bottom_up(self))
        list_callers(self, origin, node == BC_CALL_ROOT, children);
    else
        list_callees(self->profile, origin.first, children);
    g_array_sort_with_data(children, heaviest_first, self->profile->report);

    node_at(self, node)->first_child = self->nodes->len;
    node_at(self, node)->n_children = children->len;
    for (uint32_t i = 0; i < children->len; i++) {
        Child *child = &g_array_index(children, Child, i);
        child->node.parent = node;
        g_array_append_val(self->nodes, child->node);
        g_array_append_val(self->origins, child->origin);
    }
    return *node_at(self, node);
}

BcCallTree *bc_call_tree_new_top_down(BcCallProfile *profile)
{
    BcCallTree *self = tree_new(profile);
    bc_call_tree_open(self, BC_CALL_ROOT);
    return self;
}

BcCallTree *bc_call_tree_new_bottom_up(BcCallProfile *profile)
{
    BcCallTree *self = tree_new(profile);
    GArray *leaves = bc_call_profile_list_leaves(profile);
    g_array_index(self->origins, Origin, BC_CALL_ROOT).count = leaves->len;
    self->leaves = (BcCallLeaf *)g_array_free(leaves, false);
    self->child_of_function = g_new0(uint32_t, bc_call_function_count(profile->report));
    bc_call_tree_open(self, BC_CALL_ROOT);
    return self;
}

BcCallTree *bc_call_tree_new_flat(BcCallProfile *profile, const BcCallNode *nodes, size_t count)
{
    BcCallTree *self = tree_new(profile);
    g_array_append_vals(self->nodes, nodes, (guint)count);
    BcCallNode *root = node_at(self, BC_CALL_ROOT);
    root->first_child = 1;
    root->n_children = (uint32_t)count;
    root->has_children = count > 0;
    return self;
}

BcCallTree *bc_call_tree_new_weighted(BcReport *report, const uint64_t *weights)
{
    g_autoptr(BcCallPaths) paths = bc_call_paths_new(report, NULL);
    g_autoptr(BcCallProfile) profile =
        bc_call_profile_new(report, paths, BC_MEASURE_CPU, (BcStackWeights){weights});
    return bc_call_tree_new_top_down(profile);
}

BcCallTree *bc_call_tree_new(const BcSelection *selection, BcProgress *progress)
{
    g_autofree uint64_t *counts = bc_samples_count_by_stack(selection, progress);
    return counts ? bc_call_tree_new_weighted(bc_selection_report(selection), counts) : NULL;
}

void bc_call_tree_free(BcCallTree *self)
{
    g_free(self->child_of_function);
    g_free(self->leaves);
    g_array_unref(self->origins);
    g_array_unref(self->nodes);
    bc_call_profile_unref(self->profile);
    g_free(self);
}

BcCallProfile *bc_call_tree_profile(const BcCallTree *self)
{
    return self->profile;
}

bool bc_call_tree_is_bottom_up(const BcCallTree *self)
{
    return self->child_of_function != NULL;
}

BcCallNode bc_call_tree_node(const BcCallTree *self, uint32_t node)
{
    return *node_at(self, node);
}

const BcCallNode *bc_call_tree_nodes(BcCallTree *self, size_t *count)
{
    for (uint32_t i = 0; i < self->nodes->len; i++)
        bc_call_tree_open(self, i);
    *count = self->nodes->len;
    return node_at(self, BC_CALL_ROOT);
}

GArray *bc_call_tree_trail(const BcCallTree *self, uint32_t node)
{
    GArray *trail = g_array_new(false, false, sizeof(uint32_t));
    for (; node != BC_CALL_ROOT; node = node_at(self, node)->parent)
        g_array_prepend_val(trail, node_at(self, node)->function);
    return trail;
}

uint32_t bc_call_tree_follow(BcCallTree *self, const GArray *trail)
{
    uint32_t node = BC_CALL_ROOT;
    for (uint32_t depth = 0; depth < trail->len; depth++) {
        const BcCallNode parent = bc_call_tree_open(self, node);
        const uint32_t end = parent.first_child + parent.n_children;
        uint32_t child = parent.first_child;
        while (child < end &&
               node_at(self, child)->function != g_array_index(trail, uint32_t, depth))
            child++;
        if (child == end)
            break;
        node = child;
    }
    return node;
}

/* The first path on the heaviest way down from `path` at which a stack ends. */
static uint32_t nearest_leaf(const BcCallProfile *profile, uint32_t path)
{
    const BcCallPath *paths = profile->paths->paths;
    while (!bc_call_profile_self(profile, path) && path + 1 < paths[path].end) {
        uint32_t heaviest = path + 1;
        for (uint32_t child = heaviest; child < paths[path].end; child = paths[child].end)
            if (profile->totals[child] > profile->totals[heaviest])
                heaviest = child;
        path = heaviest;
    }
    return path;
}

uint32_t bc_call_tree_find_path(BcCallTree *self, uint32_t path)
{
    const BcCallPath *paths = self->profile->paths->paths;
    g_autoptr(GArray) trail = g_array_new(false, false, sizeof(uint32_t));
    if (bc_call_tree_is_bottom_up(self))
        for (uint32_t i = nearest_leaf(self->profile, path); i != paths[path].parent;
             i = paths[i].parent)
            g_array_append_val(trail, paths[i].function);
    else
        for (uint32_t i = path; i; i = paths[i].parent)
            g_array_prepend_val(trail, paths[i].function);
    return bc_call_tree_follow(self, trail);
}
