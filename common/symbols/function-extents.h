/* Where each function starts and ends, from .eh_frame, which stripping leaves in place. */
#pragma once

#include "common/symbols/elf-file.h"
#include "common/symbols/range-index.h"

/* A range for each FDE. Never NULL. */
BcRangeIndex *bc_function_extents_load(BcElfFile *file);
