#include "common/analysis/call-tree.h"

#include "common/analysis/samples.h"
#include "common/base/intern.h"
#include "common/model/stacks.h"

#include <stdlib.h>
#include <string.h>

struct BcCallTree {
    BcCallNode *nodes;
    size_t n_nodes;
};

/* The tree in order of discovery, where a parent still comes before its children. */
typedef struct {
    BcIntern *keys; /* (parent, function), to an index in `nodes` */
    GArray *nodes;
    const BcFunction *functions;
} Draft;

static BcCallNode *draft_node(const Draft *self, uint32_t index)
{
    return &g_array_index(self->nodes, BcCallNode, index);
}

static uint32_t child_for(Draft *self, uint32_t parent, uint32_t function)
{
    bool added;
    const uint32_t index = bc_intern_add(self->keys, (BcPair){parent, function}, &added);
    if (added) {
        g_array_append_vals(self->nodes, &(BcCallNode){function, parent}, 1);
        draft_node(self, parent)->n_children++;
    }
    return index;
}

static void add_stacks(Draft *self, const BcReport *report, const uint64_t *weights)
{
    size_t n_stacks;
    const BcStackNode *stacks = bc_report_stacks(report, &n_stacks);

    /* First whether a stack is used, and then its node. */
    g_autofree uint32_t *node_of = g_new0(uint32_t, n_stacks);
    for (size_t i = n_stacks; i--;) {
        node_of[i] |= weights[i] != 0;
        if (node_of[i] && stacks[i].parent != BC_NO_INDEX)
            node_of[stacks[i].parent] = true;
    }
    for (size_t i = 0; i < n_stacks; i++) {
        if (!node_of[i])
            continue;
        uint32_t node = 0;
        if (stacks[i].parent != BC_NO_INDEX)
            node = node_of[stacks[i].parent];
        else if (stacks[i].is_truncated)
            node = child_for(self, 0, BC_FUNCTION_TRUNCATED);
        size_t count;
        const BcLocation *locations = bc_report_frame_locations(report, stacks[i].frame, &count);
        for (size_t depth = 0; depth < count; depth++)
            node = child_for(self, node, locations[depth].function);
        node_of[i] = node;
        draft_node(self, node)->self += weights[i];
    }
}

/* Returns every node but the root, with each one's children together from its `first_child`. */
static uint32_t *sum_and_group(Draft *self)
{
    uint32_t *children = g_new(uint32_t, self->nodes->len);
    uint32_t end = 0;
    for (uint32_t i = 0; i < self->nodes->len; i++)
        draft_node(self, i)->first_child = end += draft_node(self, i)->n_children;
    for (uint32_t i = self->nodes->len; i--;) {
        BcCallNode *node = draft_node(self, i);
        node->total += node->self;
        if (i) {
            BcCallNode *parent = draft_node(self, node->parent);
            parent->total += node->total;
            children[--parent->first_child] = i;
        }
    }
    return children;
}

static int heaviest_first(const void *a, const void *b, void *data)
{
    const BcFunction *functions = data;
    const BcCallNode *left = a;
    const BcCallNode *right = b;
    if (left->total != right->total)
        return left->total > right->total ? -1 : 1;
    return strcmp(functions[left->function].name, functions[right->function].name)
               ?: strcmp(functions[left->function].module, functions[right->function].module);
}

/* Breadth first. A node that is placed but not yet visited still has the draft's `first_child`. */
static BcCallNode *lay_out(const Draft *self, const uint32_t *children)
{
    BcCallNode *nodes = g_new(BcCallNode, self->nodes->len);
    nodes[0] = *draft_node(self, 0);
    for (uint32_t i = 0, end = 1; i < end; i++) {
        const uint32_t *drafted = &children[nodes[i].first_child];
        nodes[i].first_child = end;
        for (uint32_t child = 0; child < nodes[i].n_children; child++) {
            nodes[end] = *draft_node(self, drafted[child]);
            nodes[end++].parent = i;
        }
        qsort_r(&nodes[nodes[i].first_child], nodes[i].n_children, sizeof *nodes, heaviest_first,
                (void *)self->functions);
    }
    return nodes;
}

BcCallTree *bc_call_tree_new_weighted(const BcReport *report, const uint64_t *weights)
{
    size_t n_functions;
    g_autoptr(BcIntern) keys = bc_intern_new();
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(BcCallNode));
    g_array_append_vals(nodes, &(BcCallNode){BC_NO_INDEX, BC_NO_INDEX}, 1);
    Draft draft = {keys, nodes, bc_report_functions(report, &n_functions)};
    add_stacks(&draft, report, weights);
    g_autofree uint32_t *children = sum_and_group(&draft);

    BcCallTree *self = g_new(BcCallTree, 1);
    *self = (BcCallTree){lay_out(&draft, children), nodes->len};
    return self;
}

BcCallTree *bc_call_tree_new(const BcSelection *selection, BcProgress *progress)
{
    g_autofree uint64_t *counts = bc_samples_count_by_stack(selection, progress);
    return counts ? bc_call_tree_new_weighted(bc_selection_report(selection), counts) : NULL;
}

void bc_call_tree_free(BcCallTree *self)
{
    g_free(self->nodes);
    g_free(self);
}

const BcCallNode *bc_call_tree_nodes(const BcCallTree *self, size_t *count)
{
    *count = self->n_nodes;
    return self->nodes;
}
