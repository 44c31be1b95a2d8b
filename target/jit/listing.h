/* What a runtime says of one piece of code, in either format. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define BC_MAX_LABEL_BYTES 1024

typedef struct {
    uint64_t start;
    uint32_t bytes;
    uint32_t label_bytes;
    const char *label; /* points into the parsed bytes, and has no NUL */
} BcListing;

/* Cuts a long label. Returns false for an empty one, and for a range that no code can have. */
static inline bool bc_listing_set(BcListing *self, uint64_t start, uint64_t bytes,
                                  const char *label, size_t label_bytes)
{
    *self = (BcListing){start, bytes, MIN(label_bytes, BC_MAX_LABEL_BYTES), label};
    return label_bytes && bytes && bytes <= UINT32_MAX && start <= UINT64_MAX - bytes;
}
