/* Where a search's matches are in one call profile. It never changes. */
#pragma once

#include "common/analysis/call-profile.h"

/* Nobody steps through more. */
#define BC_MAX_LISTED_MATCHES 1000

typedef struct {
    BcCallProfile *profile;
    uint64_t weight; /* of the stacks that have a match */
    GArray *listed;  /* as bc_call_profile_list_matches() gives them */
    bool *is_match;  /* by path, and only for those with weight */
    bool *has_match; /* the same, for the path or any below it */
} BcCallMatches;

/* It passes over every path, so call it on a worker. `once_each` is for the list. */
BcCallMatches *bc_call_matches_new(BcCallProfile *profile, const BcMatches *matches,
                                   bool once_each);
void bc_call_matches_free(BcCallMatches *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCallMatches, bc_call_matches_free)

/* The first match on the heaviest way down from `path`, which must have one. */
uint32_t bc_call_matches_descend(const BcCallMatches *self, uint32_t path);
