/* Tells from the names in a stack what a thread was doing as it blocked, or as it woke another. */
#pragma once

#include "common/model/report.h"

typedef enum {
    BC_WAIT_CALL_OTHER,
    BC_WAIT_CALL_LOCK,
    BC_WAIT_CALL_JOIN,
    BC_WAIT_CALL_EXIT,
} BcWaitCall;

/* `known` has a byte for each of the report's stacks, 0 at first, in which answers are kept. */
BcWaitCall bc_wait_call_in(const BcReport *report, uint32_t stack, uint8_t *known);
