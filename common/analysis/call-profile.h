/* A selection's weight on each call path: a histogram of stacks, then one reverse pass. It never
 * changes, and any thread may use it.
 *
 * Weights are samples for BC_MEASURE_CPU, and otherwise nanoseconds, with a sample counted as one
 * sampling period. */
#pragma once

#include "common/analysis/call-paths.h"
#include "common/analysis/matches.h"

/* What a selection's events come to. Either array is NULL where the measure does not need it. */
typedef struct {
    const uint64_t *samples;    /* by stack */
    const uint64_t *blocked_ns; /* by stack, and last for waits without one */
} BcStackWeights;

typedef struct {
    BcReport *report;
    BcMeasure measure;
    BcCallPaths *paths;
    uint64_t *totals;      /* by path; the root's is all that the filters left */
    uint64_t *waiting_ns;  /* the blocked part of each total; only for BC_MEASURE_BOTH */
    uint64_t unfiltered;   /* the selection's whole weight */
    uint64_t stackless_ns; /* the part of that in waits without a stack */
} BcCallProfile;

BcCallProfile *bc_call_profile_new(BcReport *report, BcCallPaths *paths, BcMeasure measure,
                                   BcStackWeights weights);
BcCallProfile *bc_call_profile_ref(BcCallProfile *self);
void bc_call_profile_unref(BcCallProfile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCallProfile, bc_call_profile_unref)

uint64_t bc_call_profile_waiting_ns(const BcCallProfile *self, uint32_t path);

/* The part of a path's total in stacks that end there. It looks at each child. */
uint64_t bc_call_profile_self(const BcCallProfile *self, uint32_t path);

/* The stacks that end at a path. */
typedef struct {
    uint32_t path;
    uint64_t weight;
    uint64_t waiting_ns;
} BcCallLeaf;

/* Returns BcCallLeaf for each path with weight of its own. */
GArray *bc_call_profile_list_leaves(const BcCallProfile *self);

/* The first path from `path` on that has weight, or the number of paths. */
static inline uint32_t bc_call_profile_skip_empty(const BcCallProfile *self, uint32_t path)
{
    while (path < self->paths->n_paths && !self->totals[path])
        path = self->paths->paths[path].end;
    return path;
}

/* Loops over the paths that have weight, depth first and without the root. */
#define BC_FOR_EACH_WEIGHTED_PATH(path, profile)                 \
    for (uint32_t path = bc_call_profile_skip_empty(profile, 1); \
         (path) < (profile)->paths->n_paths;                     \
         (path) = bc_call_profile_skip_empty(profile, (path) + 1))

/* bc_matches_has_function(), for any of bc_call_function(). */
bool bc_call_profile_is_match(const BcCallProfile *self, const BcMatches *matches,
                              uint32_t function);

/* The weight of the stacks that have a match, each counted once. */
uint64_t bc_call_profile_weigh_matches(const BcCallProfile *self, const BcMatches *matches);

/* Returns the paths (uint32_t) that end in a match, heaviest first, and at most `limit`. With
 * `once_each` there is one for each function, and they go by the functions' self weight. */
GArray *bc_call_profile_list_matches(const BcCallProfile *self, const BcMatches *matches,
                                     bool once_each, size_t limit);
