/* Puts what is known about a pick into words, the most telling first. */
#pragma once

#include "common/analysis/inspection.h"
#include "gui/inspector/sheet.h"

/* Such as "Sleeping for 31.7 ms". Use g_free(). */
char *bc_story_title(const BcInspection *inspection);

/* The causes go on from where the facts end. */
void bc_story_tell_facts(BcSheet *sheet, const BcInspection *inspection);
void bc_story_tell_causes(BcSheet *sheet, const BcInspection *inspection, const BcCauses *causes);
