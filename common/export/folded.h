/* Folded stacks, as flame graph tools read them: `thread name;root;...;leaf WEIGHT`. */
#pragma once

#include "common/analysis/recipe.h"
#include "common/export/export.h"

/* Writes each distinct line once, heaviest first, with its samples or its microseconds blocked.
 * Returns false only if cancelled, so check `out` for errors. */
bool bc_folded_write(const BcSelection *selection, BcWeight weight, FILE *out,
                     BcProgress *progress);

/* The same, of the stacks as the recipe's filters leave them. Its measure is not used. */
bool bc_folded_write_filtered(const BcSelection *selection, BcWeight weight, const BcRecipe *recipe,
                              FILE *out, BcProgress *progress);
