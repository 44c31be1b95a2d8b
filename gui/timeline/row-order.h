/* Sorts the siblings of the row tree. */
#pragma once

#include "gui/timeline/row-tree.h"

/* Whatever the order, CPUs come first, then threads, then processes and containers, and idle ones
 * last. Ties are in order of appearance. */
void bc_row_order_children(BcRowNode *parent, BcRowSort sort, const BcReport *report);
