/* What --thread and --process select. They match as they do in `bpfcollect stats`. */
#pragma once

#include "gui/state/view-state.h"

/* Returns distinct BcSubject: a process where all its several threads match, and otherwise threads.
 * Either list may be NULL. It fails where an id or a name matches nothing. */
GArray *bc_preselection_find(BcReport *report, char **threads, char **processes, GError **error);
