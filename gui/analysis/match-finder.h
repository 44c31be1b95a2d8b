/* The part of a call view's footer that weighs a search's matches, on a worker, and steps through
 * them. It is hidden without a search.
 *
 * Signals:
 *   "changed"               bc_match_finder_matches() gives something else
 *   "stepped" (guint path)  the user asked for the match at this path of the profile */
#pragma once

#include "common/analysis/call-matches.h"
#include "gui/state/view-state.h"

#include <gtk/gtk.h>

#define BC_TYPE_MATCH_FINDER (bc_match_finder_get_type())
G_DECLARE_FINAL_TYPE(BcMatchFinder, bc_match_finder, BC, MATCH_FINDER, GtkBox)

/* It follows the search of `state`, which must outlive it. With `by_function` it steps to each
 * function once. */
BcMatchFinder *bc_match_finder_new(BcViewState *state, bool by_function);

void bc_match_finder_set_profile(BcMatchFinder *self, BcCallProfile *profile);

/* NULL without a search, and until they are weighed. Valid until the next "changed". */
const BcCallMatches *bc_match_finder_matches(BcMatchFinder *self);

bool bc_match_finder_is_busy(BcMatchFinder *self);

/* `step` is 1 or -1. It is taken once the matches are weighed. */
void bc_match_finder_step(BcMatchFinder *self, int step);
