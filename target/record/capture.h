/* One recording, from loading the source to the report's last byte.
 *
 * The caller's thread drains the rings and does nothing that can be slow. Other threads record,
 * look up names and write. */
#pragma once

#include "target/access/surroundings.h"
#include "target/record/recorder.h"

typedef struct BcCapture BcCapture;

typedef struct {
    BcBackend backend;
    BcSourceOptions source;
    const char *target; /* for the report's title */

    /* With `source.targets`: the pids, as uint32_t, of the tree as it stands. NULL where
     * the targets are a cgroup's members. */
    GArray *(*list_tree)(void *data);
    void *data;

    BcInvocation invocation;

    /* For a flight recorder, which writes there and not to the descriptor; or NULL. */
    BcSpool *spool;
} BcCapturePlan;

typedef struct {
    BcRecorderTotals events;
    uint64_t bytes;
} BcCaptureTotals;

/* Fails here where recording is not permitted. */
BcCapture *bc_capture_new(const BcCapturePlan *plan, GError **error);

/* Lines that tell the user what this recording will lack; empty where it lacks nothing. */
const char *bc_capture_briefing(const BcCapture *self);

/* Records all that is in the cgroup or below it, or enters later; with `only_newcomers`, all but
 * those that are there already and their later children. Call it before the start, or between
 * steps. It needs `source.follows_cgroup`, and keeps a copy of the cgroup. */
bool bc_capture_add_cgroup(BcCapture *self, const BcCgroup *cgroup, bool only_newcomers,
                           GError **error);

/* Without bc_capture_finish(), this leaves a cut report. */
void bc_capture_free(BcCapture *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCapture, bc_capture_free)

/* Recording is live, and the report has taken its first bytes, when it returns. `duration_ns` is 0
 * for no limit. */
bool bc_capture_start(BcCapture *self, int output_fd, int64_t duration_ns, GError **error);

/* Drains, and then waits until the next drain is due or `other_fd` is readable. Returns false once
 * the duration is over or the report cannot be written. */
bool bc_capture_step(BcCapture *self, int other_fd);

bool bc_capture_has_failed(BcCapture *self);

/* While it records: the bytes written and the events lost. */
BcCaptureTotals bc_capture_so_far(BcCapture *self);

/* The containers of the recorded processes. */
BcResidents *bc_capture_residents(BcCapture *self);

/* Records to the end and detaches. The target is not looked at after this. */
void bc_capture_stop(BcCapture *self);

/* For after the stop. */
void bc_capture_add_note(BcCapture *self, const char *text, const char *fix);

/* `on_progress` is called a few times a second with the number of addresses still to name. It
 * returns false to do without those names. */
bool bc_capture_finish(BcCapture *self, bool (*on_progress)(size_t unnamed, void *data), void *data,
                       BcCaptureTotals *totals, GError **error);

/* Once finished: lines on what the report lacks and another run could have, or "". */
const char *bc_capture_advice(const BcCapture *self);
