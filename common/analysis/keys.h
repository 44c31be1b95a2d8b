/* The words for our enums in output that programs read. They never change. */
#pragma once

#include "common/format/rows.h"

const char *bc_key_of_state(BcState state);
const char *bc_key_of_module_kind(BcModuleKind kind);

/* NULL for BC_WAKER_NONE. */
const char *bc_key_of_waker_kind(BcWakerKind kind);
