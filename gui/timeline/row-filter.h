/* Finds the rows of the tree that a filter lets through. */
#pragma once

#include "gui/timeline/row-tree.h"

/* A node matches where every word of `text` is in its name, ids or command line, in either case.
 * With no words, all pass. Returns how many match. */
int bc_row_filter_apply(BcRowTree *tree, const char *text);

/* Lets one more node through, and opens the way to it. */
void bc_row_filter_admit(BcRowNode *node);
