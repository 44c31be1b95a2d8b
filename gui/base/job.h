/* Work on another thread that the UI thread can watch and walk away from. */
#pragma once

#include "common/base/progress.h"

typedef struct BcJob BcJob;

typedef struct {
    /* On a worker. It must touch nothing but `data`. */
    void (*run)(void *data, BcProgress *progress);
    /* On the UI thread, unless the job was cancelled. The job is gone once this returns. */
    void (*done)(void *data, void *owner);
    GDestroyNotify free_data;
} BcJobType;

/* Takes `data`. `owner` must cancel the job before it dies. */
BcJob *bc_job_start(const BcJobType *type, void *data, void *owner);

/* The same at the lowest priority, for work that improves on what is already shown. */
BcJob *bc_job_start_unhurried(const BcJobType *type, void *data, void *owner);

/* Returns at once and gives up `self`: `done` will not be called. */
void bc_job_cancel(BcJob *self);

double bc_job_fraction(BcJob *self);
