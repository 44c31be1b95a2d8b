/* Says which functions of two reports are the same, though the program was rebuilt in between.
 *
 * They match by bc_lasting_name(). The module counts too for functions without a name, and where
 * one report has that name in several modules. A library then matches whatever its version, and
 * programs that only one report has are taken for one that was renamed. */
#pragma once

#include "common/base/intern.h"
#include "common/model/report.h"

typedef struct BcNameMatching BcNameMatching;

/* Names are kept in `texts`. */
BcNameMatching *bc_name_matching_new(const BcReport *first, const BcReport *second,
                                     GStringChunk *texts);
void bc_name_matching_free(BcNameMatching *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcNameMatching, bc_name_matching_free)

/* Returns a key that is equal for those that match, and gives the name to show. */
BcPair bc_name_matching_key(BcNameMatching *self, const BcFunction *function, const char **name);
