/* The commonest ends of a profile's stacks: a function with its nearest callers.
 *
 * Whole stacks are too many, and too long to read in a line. Time in the kernel counts towards the
 * call that entered it, and a stack with Python's frames is told by those alone. */
#pragma once

#include "common/analysis/call-profile.h"

#define BC_HOT_PATH_FRAMES 4

typedef struct {
    uint32_t functions[BC_HOT_PATH_FRAMES]; /* innermost first */
    uint32_t n_functions;
    uint64_t weight;
} BcHotPath;

/* Returns BcHotPath, heaviest first. Their weights add up to the profile's. */
GArray *bc_hot_paths_list(const BcCallProfile *profile);

/* Such as "parse < load < main". Use g_free(). */
char *bc_hot_path_describe(const BcHotPath *self, const BcReport *report);

/* As in a folded line, the outermost first. Use g_strfreev(). */
char **bc_hot_path_frame_names(const BcHotPath *self, const BcReport *report);
