/* The changes of state of a selection's threads, streamed from the file in time order. */
#pragma once

#include "common/analysis/selection.h"
#include "common/model/timeline.h"

typedef struct {
    BcStay before; /* clipped to the range; it ends with the change, and may have no length */
    BcState state;
    uint32_t cpu;
} BcStateChange;

typedef void (*BcStateChangeFunc)(const BcStateChange *change, void *data);

/* A thread is taken to be absent outside the range, so each one that is alive at an edge has a
 * change there. Returns false only if cancelled. */
bool bc_changes_visit(const BcSelection *selection, BcStateChangeFunc func, void *data,
                      BcProgress *progress);
