/* Makes call profiles, and keeps what the next is likely to need: the report's paths, those after
 * the last filters, and the last selection's weights. So only a new selection reads events, and
 * only new filters build paths. Any thread may use it; they take turns. */
#pragma once

#include "common/analysis/call-profile.h"
#include "common/analysis/selection.h"

typedef struct BcCallSource BcCallSource;

BcCallSource *bc_call_source_new(BcReport *report);
BcCallSource *bc_call_source_ref(BcCallSource *self);
void bc_call_source_unref(BcCallSource *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCallSource, bc_call_source_unref)

/* It blocks, and returns a reference, or NULL if cancelled. */
BcCallProfile *bc_call_source_weigh(BcCallSource *self, const BcSelection *selection,
                                    const BcRecipe *recipe, BcProgress *progress);
