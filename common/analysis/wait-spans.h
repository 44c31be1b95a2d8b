/* When a selection's waits were and in which stacks, for pictures. It gives those of
 * bc_waits_visit(), but reads no wakers and finds most of the waits on the spare cores. */
#pragma once

#include "common/analysis/selection.h"

typedef struct {
    BcSpan span; /* clipped to the selection's range, and not empty */
    uint32_t thread;
    uint32_t stack; /* BC_NO_INDEX where none was recorded */
} BcWaitSpan;

typedef void (*BcWaitSpanFunc)(const BcWaitSpan *wait, void *data);

/* Visits them in no set order. If it meets damage on the way, it calls `forget` with `data` and
 * starts again. Returns false only if cancelled. */
bool bc_wait_spans_visit(const BcSelection *selection, BcWaitSpanFunc func,
                         void (*forget)(void *data), void *data, BcProgress *progress);
