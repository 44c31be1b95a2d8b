/* Holds descriptors that only need to stay open, in any number.
 *
 * An attach takes one for each thread, CPU and event, which can be far more than `ulimit -n`. That
 * limit is on a table of descriptors, so each time that half of ours is used, a sleeping thread
 * with a table of its own takes them over. */
#pragma once

#include <stdbool.h>

typedef struct BcDescriptorStore BcDescriptorStore;

BcDescriptorStore *bc_descriptor_store_new(void);

/* Closes them all. */
void bc_descriptor_store_free(BcDescriptorStore *self);

/* Where no thread can take them over, a quarter of our table is left for the binaries and /proc. */
bool bc_descriptor_store_has_room(const BcDescriptorStore *self);

/* The caller may no longer use `fd`. */
void bc_descriptor_store_add(BcDescriptorStore *self, int fd);
