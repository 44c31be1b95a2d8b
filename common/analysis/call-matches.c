#include "common/analysis/call-matches.h"

BcCallMatches *bc_call_matches_new(BcCallProfile *profile, const BcMatches *matches, bool once_each)
{
    const BcCallPath *paths = profile->paths->paths;
    BcCallMatches *self = g_new(BcCallMatches, 1);
    *self = (BcCallMatches){
        .profile = bc_call_profile_ref(profile),
        .weight = bc_call_profile_weigh_matches(profile, matches),
        .listed = bc_call_profile_list_matches(profile, matches, once_each, BC_MAX_LISTED_MATCHES),
        .is_match = g_new0(bool, profile->paths->n_paths),
        .has_match = g_new0(bool, profile->paths->n_paths),
    };
    BC_FOR_EACH_WEIGHTED_PATH (i, profile) {
        if (!bc_call_profile_is_match(profile, matches, paths[i].function))
            continue;
        self->is_match[i] = true;
        for (uint32_t up = i; up != BC_NO_INDEX && !self->has_match[up]; up = paths[up].parent)
            self->has_match[up] = true;
    }
    return self;
}

void bc_call_matches_free(BcCallMatches *self)
{
    g_free(self->has_match);
    g_free(self->is_match);
    g_array_unref(self->listed);
    bc_call_profile_unref(self->profile);
    g_free(self);
}

uint32_t bc_call_matches_descend(const BcCallMatches *self, uint32_t path)
{
    const BcCallPath *paths = self->profile->paths->paths;
    const uint64_t *totals = self->profile->totals;
    while (self->has_match[path] && !self->is_match[path]) {
        uint32_t heaviest = 0;
        for (uint32_t child = path + 1; child < paths[path].end; child = paths[child].end)
            if (self->has_match[child] && (!heaviest || totals[child] > totals[heaviest]))
                heaviest = child;
        path = heaviest;
    }
    return path;
}
