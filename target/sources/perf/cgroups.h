/* Follows cgroups with events that the kernel runs only while a member is on the CPU, so that any
 * record of theirs shows a member. Lives and switches come from the events on whole CPUs.
 *
 * Only the hierarchy that has the perf_event controller will do, so under v1 the cgroup with the
 * same path there stands in. A process that is not in that one needs events of its own. */
#pragma once

#include "target/sources/perf/roots.h"

typedef struct {
    BcPerfRoots *roots;
    GPtrArray *paths; /* of those followed; NULL for none */
    bool has_strays;
} BcPerfCgroups;

/* Returns false where the events cannot be opened. */
bool bc_perf_cgroups_follow(BcPerfCgroups *self, const BcCgroup *cgroup);

/* Puts a running process in the tree, if those events cover all its threads. Returns false where
 * it needs events of its own. */
bool bc_perf_cgroups_add_member(BcPerfCgroups *self, uint32_t pid);

/* See BcSourceMethods. */
void bc_perf_cgroups_keep_out(BcPerfCgroups *self, uint32_t pid);

void bc_perf_cgroups_describe(const BcPerfCgroups *self, BcCatalog *catalog);
void bc_perf_cgroups_clear(BcPerfCgroups *self);
