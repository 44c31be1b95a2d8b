/* What all of a Firefox profile's threads share: its categories, strings, functions and stacks. */
#pragma once

#include "common/base/json-writer.h"
#include "common/export/used-stacks.h"

/* Frames have their module's kind for a category, and these follow. */
#define BC_FIREFOX_CATEGORY_WAIT BC_N_MODULE_KINDS

/* The strings start with these, for markers' names. */
#define BC_FIREFOX_STRING_SLEEPING 0
#define BC_FIREFOX_STRING_UNINTERRUPTIBLE 1

void bc_firefox_put_categories(BcJson *json);

/* Writes "shared". A node's place in the stack table is its id less one. */
void bc_firefox_put_tables(BcJson *json, const BcUsedStacks *stacks);

/* A column in which every value is `literal`, such as "null". */
void bc_firefox_put_constant(BcJson *json, const char *key, const char *literal, uint64_t count);
