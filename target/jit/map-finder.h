/* Finds /tmp/perf-PID.map as a process sees it: in its own root, and under its own pid.
 *
 * The map may be written as the process exits, and its mounts go with it. So the finder holds on to
 * the root and to /tmp. */
#pragma once

#include "target/container/residents.h"
#include "target/jit/moment.h"

typedef struct {
    uint32_t pid;    /* 0 where it is hidden from us */
    uint32_t ns_pid; /* 0 where that is not known */
    BcHome *home;    /* its container, or NULL */
} BcJitOwner;

typedef enum {
    BC_MAP_ABSENT,
    BC_MAP_FOUND,
    BC_MAP_ROOT_UNSEEN, /* the process had gone, or is closed to us */
    BC_MAP_UNREADABLE,  /* or no regular file */
    BC_MAP_FOREIGN,     /* it belongs to neither the process's user nor its root */
} BcMapOutcome;

typedef struct BcMapFinder BcMapFinder;

/* A process of that pid which started after `born_ns` is another. */
BcMapFinder *bc_map_finder_new(const BcJitOwner *owner, int64_t born_ns);
void bc_map_finder_free(BcMapFinder *self);

/* Sets `*fd` if it was found. */
BcMapOutcome bc_map_finder_open(BcMapFinder *self, BcMoment now, int *fd);

/* The path inside the process's root. */
const char *bc_map_finder_path(const BcMapFinder *self);
