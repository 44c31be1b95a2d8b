/* What the inspector says while nothing is picked: the worst stalls, and how to use it. */
#pragma once

#include "gui/inspector/card.h"

/* Whether the report has waits, and is small enough to search for stalls unasked. */
bool bc_invitation_wants_stalls(const BcReport *report);

/* Returns the longest BcWait of each of the worst groups, or NULL if cancelled. It blocks. */
GArray *bc_invitation_find_stalls(BcReport *report, BcProgress *progress);

/* `stalls` is NULL where they have not been found. */
void bc_invitation_tell(BcCard *card, const GArray *stalls);
