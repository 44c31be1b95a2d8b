/* Puts events on the threads of processes that are already running.
 *
 * A thread that is created meanwhile inherits those that its creator had at that moment: all, some
 * or none. So every thread gets its own unless its fork's record shows that it has them all, the
 * search goes on into the recording until it finds no such thread, and the translator ignores what
 * comes twice. Each spare set is inherited too, and fills the rings with copies of stacks, so a
 * thread that is found later first has one drain in which to show that it needs none. */
#pragma once

#include "target/sources/perf/intake.h"

typedef struct {
    BcPerfEventSet *events;
    BcPerfIntake *intake;
    BcPerfScene *scene;
    const BcSource *source; /* for its clock */

    int64_t drained_ns;      /* 0 before the first drain */
    int64_t opened_ns;       /* the last time */
    int64_t search_until_ns; /* 0 once it is over */
    bool has_given_time;     /* to a thread, in the last search */
    GArray *missed;          /* threads to tell the recorder about */
    uint64_t n_refused;
    int refusal_errno;
} BcPerfRoots;

void bc_perf_roots_add(BcPerfRoots *self, uint32_t pid);

/* Call it once events on whole CPUs have started, for the forks that came before them. */
void bc_perf_roots_search_again(BcPerfRoots *self);

/* Call it at each drain, once the records up to `now_ns` have been translated. */
void bc_perf_roots_follow_up(BcPerfRoots *self, int64_t now_ns);

void bc_perf_roots_describe(const BcPerfRoots *self, BcCatalog *catalog);
void bc_perf_roots_clear(BcPerfRoots *self);
