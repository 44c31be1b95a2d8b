/* Puts what is known about a pick into words, the most telling first. */
#pragma once

#include "common/analysis/inspection.h"
#include "gui/inspector/card.h"

/* Such as "Sleeping for 31.7 ms". Use g_free(). */
char *bc_story_title(const BcInspection *inspection);

/* Each goes on from where the one before ends. */
void bc_story_tell_facts(BcCard *card, const BcInspection *inspection);
void bc_story_tell_causes(BcCard *card, const BcInspection *inspection, const BcCauses *causes);
void bc_story_tell_relay(BcCard *card, const BcRelay *relay);
