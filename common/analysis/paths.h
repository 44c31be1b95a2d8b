/* Stacks as people read them. Two stacks that differ only in their offsets are the same path. */
#pragma once

#include "common/model/stacks.h"

typedef struct BcPaths BcPaths;

/* `report` must outlive it. Use it from one thread. */
BcPaths *bc_paths_new(const BcReport *report);
void bc_paths_free(BcPaths *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPaths, bc_paths_free)

/* The stack that stands for all that read like `stack`. BC_NO_INDEX stands for itself. */
uint32_t bc_paths_merge(BcPaths *self, uint32_t stack);

/* The stack's frames, root first, as in a folded line: kernel frames end in _[k], interpreted ones
 * have their current line, and a semicolon becomes a colon. BC_NO_INDEX has none. Use g_strfreev().
 */
char **bc_paths_frame_names(const BcReport *report, uint32_t stack);

/* One such frame. Use g_free(). */
char *bc_paths_frame_name(const BcFunction *function);
