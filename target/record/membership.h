/* Keeps a source in step with who is in the cgroups that are recorded.
 *
 * A source that can follow a cgroup sees a process enter. The member lists are read all the same,
 * though seldom: for those who were there before, who sleep, or who leave. For any other source
 * that reading is all there is. A process that leaves stays recorded, as do its later children. */
#pragma once

#include "target/sources/source.h"

typedef struct BcMembership BcMembership;

/* The source must outlive it. */
BcMembership *bc_membership_new(BcSource *source);
void bc_membership_free(BcMembership *self);

/* The source is told at the next update. */
void bc_membership_add(BcMembership *self, const BcCgroup *cgroup, bool only_newcomers);

/* For a recording of cgroups and nothing else: give it each event, from any thread. That finds a
 * process that comes and leaves between two readings, as a daemon's child may. */
void bc_membership_notice(BcMembership *self, const BcEvent *event);

/* How long the next update can wait. */
int64_t bc_membership_wait_ns(const BcMembership *self);

/* The source must have started. Returns the pids, as uint32_t, that it has just been given. */
GArray *bc_membership_update(BcMembership *self);

/* Adds notes on what was missed, and on who left. */
void bc_membership_describe(const BcMembership *self, BcCatalog *catalog);
