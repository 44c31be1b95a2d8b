/* For this folder only: a BcBinary from a file that is already open. */
#pragma once

#include "common/symbols/binary.h"
#include "common/symbols/debug-search.h"

/* Takes `search`. NULL gives NULL. */
BcBinary *bc_binary_new_take(BcDebugSearch *search);
