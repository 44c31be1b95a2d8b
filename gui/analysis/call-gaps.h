/* What a call profile lacks, and why. */
#pragma once

#include "common/analysis/call-profile.h"
#include "gui/analysis/live-view.h"

/* It has no title where the profile has weight. */
BcEmptiness bc_call_gaps_emptiness(const BcCallProfile *profile);

/* A few sentences, or empty. A `range` with no length is the whole capture. Use g_free(). */
char *bc_call_gaps_describe(const BcCallProfile *profile, BcSpan range);
