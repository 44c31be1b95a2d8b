/* Moves a view state's pick to places that take a look in the report to find. A worker looks, so
 * the pick changes a little later. Steps are taken in the order in which they were asked for, and
 * each can be undone. One that leads nowhere leaves the pick alone. */
#pragma once

#include "common/analysis/inspection.h"
#include "gui/state/view-state.h"

typedef enum {
    BC_STEP_PREVIOUS, /* the thread's stay before the picked one */
    BC_STEP_NEXT,
    BC_STEP_WAKER,  /* the thread that last woke it, as it did so; failing one, that wait */
    BC_STEP_WOKEN,  /* the next wait that the picked thread ended */
    BC_STEP_ZOOM,   /* nowhere, but fits the view to the picked stay */
    BC_STEP_STAY,   /* what stands out in `around` on the row of thread `row` */
    BC_STEP_SAMPLE, /* that thread's sample in `around`, or else as above */
    BC_STEP_SLICE,  /* a stay in `around` on CPU `row` */
} BcStepKind;

/* The last three kinds do not start from the pick, and drop it where they find nothing. */
typedef struct {
    BcStepKind kind;
    uint32_t row;
    BcSpan around;
} BcPickStep;

void bc_pick_step(BcViewState *state, BcReport *report, BcPickStep step);

/* Takes the step that [, ], comma, full stop or Z stands for. Returns false for any other key. */
bool bc_pick_step_by_key(BcViewState *state, BcReport *report, guint keyval);

bool bc_pick_steps_are_settled(BcViewState *state);

/* Picks at once and brings it into sight, as one step to undo. It pans, but never zooms. */
void bc_pick_go_to(BcViewState *state, BcPick pick);

/* It blocks. `pick` must not be none. */
BcInspection bc_pick_inspect(BcReport *report, BcPick pick, BcProgress *progress);
