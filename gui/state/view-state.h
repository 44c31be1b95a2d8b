/* Where the user is in one report: the time in view, what is selected, and the way back.
 *
 * Every view of a report shares one of these and talks to the others only through its signals:
 *   "view-changed"       the time in view moved; statistics must not change
 *   "selection-changed"  the range or the subject changed; analyses must follow
 *   "recipe-changed"     the weight or the filters changed
 *   "pick-changed"       another stay or sample is being inspected, or none
 *   "pick-revealed"      the timeline must bring the pick's row into sight
 *   "matches-changed"    a search began, changed or ended
 * It needs no display. */
#pragma once

#include "common/analysis/matches.h"
#include "common/analysis/recipe.h"
#include "common/base/span.h"

#include <glib-object.h>

/* Keeps a pixel at least a nanosecond wide on any screen. */
#define BC_SHORTEST_VIEW_NS (10 * BC_NS_PER_US)

typedef enum {
    BC_SUBJECT_ALL,
    BC_SUBJECT_CONTAINER,
    BC_SUBJECT_PROCESS,
    BC_SUBJECT_THREAD,
    BC_SUBJECT_FAMILY,  /* a process and its descendants */
    BC_SUBJECT_SEVERAL, /* made only by bc_view_state_toggle_subject() */
} BcSubjectKind;

/* Whose events the analyses cover. */
typedef struct BcSubject {
    BcSubjectKind kind;
    uint32_t index;                  /* the report's; 0 for all; for several, how many */
    const struct BcSubject *members; /* of several; they last as long as the view state */
} BcSubject;

static inline bool bc_subject_equal(BcSubject a, BcSubject b)
{
    return a.kind == b.kind && a.index == b.index && a.members == b.members;
}

/* Whether `self` is `member`, or several with `member` among them. */
bool bc_subject_lists(BcSubject self, BcSubject member);

typedef enum {
    BC_PICK_NONE,
    BC_PICK_STAY,   /* the thread's unbroken time in one state that holds `time_ns` */
    BC_PICK_SAMPLE, /* the thread's sample at exactly `time_ns` */
} BcPickKind;

/* What the inspector shows. It has no effect on the analyses. */
typedef struct {
    BcPickKind kind;
    uint32_t thread;
    int64_t time_ns;
} BcPick;

typedef enum {
    BC_GESTURE_SINGLE, /* always a step of its own */
    BC_GESTURE_ZOOM,
    BC_GESTURE_PAN,
    BC_GESTURE_RESIZE, /* of the range */
} BcGesture;

#define BC_TYPE_VIEW_STATE (bc_view_state_get_type())
G_DECLARE_FINAL_TYPE(BcViewState, bc_view_state, BC, VIEW_STATE, GObject)

BcViewState *bc_view_state_new(BcSpan capture);

/* The widest view, which no view leaves. */
BcSpan bc_view_state_limits(BcViewState *self);
BcSpan bc_view_state_view(BcViewState *self);

/* Has no length where no range is selected. */
BcSpan bc_view_state_range(BcViewState *self);
BcSubject bc_view_state_subject(BcViewState *self);
bool bc_view_state_has_selection(BcViewState *self);

/* Call this before what the user asked for: it marks the place that undo returns to. Zooms or pans
 * in quick succession are one step. `time_ms` is the input event's. */
void bc_view_state_begin(BcViewState *self, BcGesture gesture, uint32_t time_ms);
void bc_view_state_undo(BcViewState *self);

void bc_view_state_show(BcViewState *self, BcSpan view);

/* A `factor` above 1 zooms in. `anchor_ns` stays at its place on the screen. */
void bc_view_state_zoom(BcViewState *self, double factor, int64_t anchor_ns);

/* By a share of the view's length; later for a positive one. */
void bc_view_state_pan(BcViewState *self, double views);
void bc_view_state_fit_all(BcViewState *self);

/* Does nothing without a range. */
void bc_view_state_fit_range(BcViewState *self);

/* Clipped to the capture. A range with no length selects none. */
void bc_view_state_select_range(BcViewState *self, BcSpan range);
void bc_view_state_select_subject(BcViewState *self, BcSubject subject);

/* Adds a container, process, family or thread to the subject, or takes it out if it is listed. */
void bc_view_state_toggle_subject(BcViewState *self, BcSubject member);

/* Any number of distinct ones at once. None selects all. */
void bc_view_state_select_subjects(BcViewState *self, const BcSubject *members, uint32_t count);
void bc_view_state_clear_selection(BcViewState *self);

/* Valid until the state next changes. */
const BcRecipe *bc_view_state_recipe(BcViewState *self);
void bc_view_state_set_recipe(BcViewState *self, const BcRecipe *recipe);

BcPick bc_view_state_pick(BcViewState *self);
void bc_view_state_set_pick(BcViewState *self, BcPick pick);

/* Picks, and unless `span` is in view and a fair part of it, zooms to show it with room around. */
void bc_view_state_reveal(BcViewState *self, BcPick pick, BcSpan span);

/* NULL without a search. Undo leaves it alone. */
BcMatches *bc_view_state_matches(BcViewState *self);
void bc_view_state_set_matches(BcViewState *self, BcMatches *matches);
