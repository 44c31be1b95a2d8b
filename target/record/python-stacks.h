/* The stacks of Python processes: adds their Python frames, and counts those that had to go
 * without. */
#pragma once

#include "target/python/weave.h"
#include "target/record/pythons.h"

typedef struct BcPythonStacks BcPythonStacks;

/* All three must outlive it. */
BcPythonStacks *bc_python_stacks_new(BcCatalog *catalog, BcModules *modules, BcPythons *pythons);
void bc_python_stacks_free(BcPythonStacks *self);

/* For a blocked thread. NULL where it has no interpreter. The trace lasts until the next call. */
const BcPythonTrace *bc_python_stacks_read_sleeper(BcPythonStacks *self,
                                                   const BcLiveThread *thread);

/* `frames` are a user stack, leaf first, with room for BC_MAX_STRANDS. They, `*count` and `*end`
 * are replaced. `trace` may be NULL. Returns the thread that held the GIL, by its id in the report,
 * if this one was waiting for it; or 0. */
uint32_t bc_python_stacks_weave(BcPythonStacks *self, const BcLiveProcess *process,
                                const BcPythonTrace *trace, unsigned n_samples, BcFrame *frames,
                                size_t *count, BcStackEnd *end);

/* With `is_final`, also notes it if many stacks lack their Python frames. */
void bc_python_stacks_describe(const BcPythonStacks *self, bool is_final);
