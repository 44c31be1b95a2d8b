/* Puts what is known about a pick into words, the most telling first. */
#pragma once

#include "common/analysis/inspection.h"
#include "gui/inspector/card.h"

/* Such as "Sleeping for 31.7 ms". Use g_free(). */
char *bc_story_title(const BcInspection *inspection);

/* The causes go on from where the facts end. */
void bc_story_tell_facts(BcCard *card, const BcInspection *inspection);
void bc_story_tell_causes(BcCard *card, const BcInspection *inspection, const BcCauses *causes);
