#include "common/analysis/functions.h"

#include "common/model/stacks.h"

#include <string.h>

/* Depth first, without recursion: `entered` counts each function's nodes on the way here. */
static void sum_tree(const BcCallNode *nodes, BcFunctionWeight *weights, uint32_t *entered)
{
    for (uint32_t i = nodes[0].n_children ? nodes[0].first_child : 0; i;) {
        const BcCallNode *node = &nodes[i];
        weights[node->function].self += node->self;
        if (!entered[node->function]++)
            weights[node->function].total += node->total;
        if (node->n_children) {
            i = node->first_child;
            continue;
        }
        for (; i; i = nodes[i].parent) {
            entered[nodes[i].function]--;
            const BcCallNode *parent = &nodes[nodes[i].parent];
            if (i + 1 < parent->first_child + parent->n_children) {
                i++;
                break;
            }
        }
    }
}

static int hottest_first(const void *a, const void *b, void *data)
{
    const BcFunction *functions = data;
    const BcFunctionWeight *left = a;
    const BcFunctionWeight *right = b;
    if (left->self != right->self)
        return left->self > right->self ? -1 : 1;
    if (left->total != right->total)
        return left->total > right->total ? -1 : 1;
    return strcmp(functions[left->function].name, functions[right->function].name);
}

GArray *bc_functions_weigh(const BcReport *report, const BcCallTree *tree)
{
    size_t n_functions, n_nodes;
    const BcFunction *functions = bc_report_functions(report, &n_functions);
    g_autofree BcFunctionWeight *weights = g_new0(BcFunctionWeight, n_functions);
    g_autofree uint32_t *entered = g_new0(uint32_t, n_functions);
    sum_tree(bc_call_tree_nodes(tree, &n_nodes), weights, entered);

    GArray *used = g_array_new(false, false, sizeof(BcFunctionWeight));
    for (uint32_t i = 0; i < n_functions; i++) {
        weights[i].function = i;
        if (weights[i].total && i != BC_FUNCTION_TRUNCATED)
            g_array_append_val(used, weights[i]);
    }
    g_array_sort_with_data(used, hottest_first, (void *)functions);
    return used;
}
