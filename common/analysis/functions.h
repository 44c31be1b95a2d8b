/* Each function's share of a call profile, and its callers' and callees'. */
#pragma once

#include "common/analysis/call-tree.h"

/* As a node of a flat tree. In `total` a stack counts once, however often the function is in it. */
typedef BcCallNode BcFunctionWeight;

typedef enum {
    BC_ORDER_SELF, /* the first four are highest first */
    BC_ORDER_TOTAL,
    BC_ORDER_WAITING,
    BC_ORDER_RUNNING, /* `total` less `waiting_ns` */
    BC_ORDER_NAME,
    BC_ORDER_MODULE,
} BcFunctionOrder;

/* Both return BcFunctionWeight for each function with weight but [truncated], in BC_ORDER_SELF. */
GArray *bc_functions_list(const BcCallProfile *profile);
GArray *bc_functions_weigh(const BcReport *report, const BcCallTree *tree);

void bc_functions_sort(GArray *weights, const BcReport *report, BcFunctionOrder order,
                       bool reversed);

/* Gives BcFunctionWeight in BC_ORDER_TOTAL. `total` is the weight of the stacks in which the one
 * calls the other directly, each counted once. `self` is not set. */
void bc_functions_find_neighbours(const BcCallProfile *profile, uint32_t function, GArray **callers,
                                  GArray **callees);
