/* The frames that one process's generated code has in the report, and their names.
 *
 * A report has one name for a module and an offset, but an address holds one function after
 * another. So a frame stands for a sighting: an address, over a time in which we knew of no change
 * there. An address's first sighting is in the process's first module, its second in the second.
 * A sighting is named at once if it can be, and again if a file that lagged says otherwise. */
#pragma once

#include "common/format/catalog.h"
#include "target/jit/process-code.h"

typedef struct BcSightings BcSightings;

/* `code` must outlive it. `by_module` is shared, and gives the BcSightings of each module id. */
BcSightings *bc_sightings_new(BcCatalog *catalog, GHashTable *by_module, const BcProcessCode *code,
                              uint32_t pid);
void bc_sightings_free(BcSightings *self);

/* `answer` is for that address and time, and `n_samples` is 0 for a caller. `*name` is valid
 * until the next call. */
BcFrame bc_sightings_add(BcSightings *self, uint64_t address, int64_t time_ns, unsigned n_samples,
                         const BcCodeAnswer *answer, const BcJitName **name);

/* For each epoch that the frame appears in. */
void bc_sightings_write_name(const BcSightings *self, BcFrame frame);

/* Names what the files have told of since the last call. */
void bc_sightings_settle(BcSightings *self);

/* Checks whether some of the code that waits for its name is still there. */
void bc_sightings_watch(BcSightings *self);

size_t bc_sightings_count(const BcSightings *self);

/* Of those, how many have no name because their address held several functions. */
size_t bc_sightings_count_doubtful(const BcSightings *self);

uint64_t bc_sightings_count_unnamed_samples(const BcSightings *self);
