/* A selection's samples, streamed from the file in time order. */
#pragma once

#include "common/analysis/selection.h"

/* The sample's thread and stack are the model's indices. */
typedef void (*BcSampleFunc)(const BcSampleRow *sample, void *data);

/* Returns false only if cancelled. */
bool bc_samples_visit(const BcSelection *selection, BcSampleFunc func, void *data,
                      BcProgress *progress);

/* The number of samples for each of bc_report_stacks(), or NULL if cancelled. Use g_free(). */
uint64_t *bc_samples_count_by_stack(const BcSelection *selection, BcProgress *progress);
