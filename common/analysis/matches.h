/* What a search finds in a report. It never changes, and any thread may use it. */
#pragma once

#include "common/model/report.h"

typedef struct BcMatches BcMatches;

/* Finds `text` as it stands, in either case, in the names of functions and of their modules. It
 * passes over every stack, so call it on a worker. */
BcMatches *bc_matches_new(const BcReport *report, const char *text);
BcMatches *bc_matches_ref(BcMatches *self);
void bc_matches_unref(BcMatches *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcMatches, bc_matches_unref)

const char *bc_matches_text(const BcMatches *self);
size_t bc_matches_count_functions(const BcMatches *self);

/* These are false for a NULL `self`, and for BC_NO_INDEX. A stack matches where any frame does. */
bool bc_matches_has_function(const BcMatches *self, uint32_t function);
bool bc_matches_has_stack(const BcMatches *self, uint32_t stack);

/* For any other name, such as a thread's. */
bool bc_matches_has_name(const BcMatches *self, const char *name);
