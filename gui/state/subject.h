/* What a view state's selection means in its report. */
#pragma once

#include "common/analysis/selection.h"
#include "gui/state/view-state.h"

const BcContainerGroup *bc_container_at(const BcReport *report, uint32_t container);

/* Whether it has threads that were recorded, as opposed to only waking some. */
bool bc_process_is_recorded(const BcProcess *process);

/* Its parent, where that was recorded and is in the same container; otherwise BC_NO_INDEX. */
uint32_t bc_family_parent(const BcReport *report, uint32_t process);

/* Such as "thread worker (1234)". */
char *bc_subject_describe(BcSubject subject, const BcReport *report);

/* A snapshot that a worker can keep. */
BcSelection *bc_selection_from_view_state(BcViewState *state, BcReport *report);
