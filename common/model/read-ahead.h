/* Makes numbered items on the spare cores, a few ahead of the one thread that takes them in order.
 *
 * The taker makes items too rather than wait, so it also works where no thread can be started. */
#pragma once

#include <glib.h>

typedef struct BcReadAhead BcReadAhead;

/* Runs on several threads at once. It may return NULL. */
typedef void *(*BcMakeFunc)(size_t number, void *data);

/* For the numbers from `first` up to `end`. `free_item` is for those never taken; may be NULL. */
BcReadAhead *bc_read_ahead_new(size_t first, size_t end, BcMakeFunc make, GDestroyNotify free_item,
                               void *data);
void bc_read_ahead_free(BcReadAhead *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcReadAhead, bc_read_ahead_free)

/* Hands over the next item. There must be one. */
void *bc_read_ahead_take(BcReadAhead *self);
