/* Many small reads of another process's memory, in few system calls.
 *
 * A block is fetched when first needed, and kept until the next snapshot begins. A thread's stack
 * changes little between two looks, so the blocks that one snapshot used are fetched for the next
 * all at once. That also brings them close together in time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct BcSnapshot BcSnapshot;

BcSnapshot *bc_snapshot_new(void);
void bc_snapshot_free(BcSnapshot *self);

/* `blocks` holds uint64_t and starts empty. The snapshot fetches those that it lists, and until the
 * next call lists in it those that are used. */
void bc_snapshot_begin(BcSnapshot *self, uint32_t tid, GArray *blocks);

bool bc_snapshot_read(BcSnapshot *self, void *to, size_t bytes, uint64_t address);
