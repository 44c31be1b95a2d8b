/* What a recording tells of its own limits, on standard error and in its report. */
#pragma once

#include "common/format/catalog.h"
#include "target/access/findings.h"

typedef struct BcBriefing BcBriefing;

/* Fails, with the causes and the fix, where the choice has no source. `subject` completes "cannot
 * record ...", and `names_error` is from reading /proc/kallsyms. */
BcBriefing *bc_briefing_new(const BcChoice *choice, const BcSourceOptions *options,
                            const char *subject, const GError *names_error,
                            const BcSurroundings *around, GError **error);
void bc_briefing_free(BcBriefing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcBriefing, bc_briefing_free)

/* Whole lines for standard error; empty where nothing is lacking. */
const char *bc_briefing_text(const BcBriefing *self);

/* Adds the checks, and the notes. What the permissions cost makes one note, with one fix. */
void bc_briefing_describe(const BcBriefing *self, BcCatalog *catalog);
