/* Each function's share of a call tree. */
#pragma once

#include "common/analysis/call-tree.h"

typedef struct {
    uint32_t function;
    uint64_t self;
    uint64_t total; /* a stack counts once, however often the function is in it */
} BcFunctionWeight;

/* Returns BcFunctionWeight for each function in the tree but [truncated], highest `self` first. */
GArray *bc_functions_weigh(const BcReport *report, const BcCallTree *tree);
