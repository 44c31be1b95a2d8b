/* Sums over the threads of a process or a container, so that a row of thousands costs what a row
 * of one does. A group has totals for each window, and a track in each decoded one. */
#pragma once

#include "common/model/report.h"

/* Smaller groups are added up thread by thread as they are painted. */
#define BC_GROUP_LEAST_THREADS 4

/* Totals are the time in each state, and then the samples. */
#define BC_GROUP_SAMPLES BC_N_STATES
#define BC_GROUP_VALUES (BC_N_STATES + 1)

/* A window that mentions one of the threads. Between entries they stay as they were. */
typedef struct {
    BcSpan span;
    int64_t total[BC_GROUP_VALUES]; /* from the capture's start to the window's end */
    uint32_t opening[BC_N_STATES];  /* how many threads are in each state */
    uint32_t closing[BC_N_STATES];
} BcGroupEntry;

typedef struct {
    const uint32_t *threads;
    uint32_t n_threads;
    BcGroupEntry *entries; /* the first is empty, at the capture's start; NULL in a small group */
    size_t n_entries;
} BcGroup;

/* Returns a BcGroup for each process, and then for each container. */
GArray *bc_groups_list(const BcReport *report);

/* The changes and samples of a group's threads in one window. */
typedef struct BcGroupTrack BcGroupTrack;

BcGroupTrack *bc_group_track_new(void);
void bc_group_track_free(BcGroupTrack *self);

/* In time order. */
void bc_group_track_add_change(BcGroupTrack *self, int64_t time_ns, BcState from, BcState to);
void bc_group_track_add_sample(BcGroupTrack *self, int64_t time_ns);

/* Call it after the last event. Returns the track's size. */
size_t bc_group_track_finish(BcGroupTrack *self);

/* A place in a track. Zeroed, it is at the start. Sums are modulo 2^64. */
typedef struct {
    size_t next;
    uint64_t count[BC_GROUP_VALUES + 1];   /* entries into a state, less exits */
    uint64_t time_ns[BC_GROUP_VALUES + 1]; /* the same, each weighed by its time */
} BcGroupCursor;

/* Moves forward to `time_ns`. `shift` receives how far the events before it have moved the totals
 * from what they would be had all threads stayed as the window opened. `self` may be NULL. */
void bc_group_track_seek(const BcGroupTrack *self, BcGroupCursor *cursor, int64_t time_ns,
                         int64_t shift[BC_GROUP_VALUES]);
