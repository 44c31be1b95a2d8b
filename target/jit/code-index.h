/* Which piece of generated code was at an address at some time.
 *
 * Pieces are added in the order in which they came to be, and each hides what it covers. One costs
 * about 50 bytes and holds no text. Adding takes constant time, and so does finding, but for
 * addresses that have been reused very often. */
#pragma once

#include "common/base/span.h"

#include <glib.h>

typedef struct {
    uint64_t start;
    uint32_t bytes;
    uint32_t label_hash;
    BcSpan born;         /* it came to be at some time in this */
    uint64_t position;   /* of its listing in the file */
    uint32_t lines_back; /* how far before that its lines are, or 0 */
    bool is_gap;         /* the code that was here has moved away */
} BcPiece;

typedef struct BcCodeIndex BcCodeIndex;

BcCodeIndex *bc_code_index_new(void);
void bc_code_index_free(BcCodeIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCodeIndex, bc_code_index_free)

void bc_code_index_add(BcCodeIndex *self, const BcPiece *piece);
size_t bc_code_index_count(const BcCodeIndex *self);

/* Dropping the oldest can lose a name, but never brings a hidden one back. */
void bc_code_index_keep_newest(BcCodeIndex *self, size_t count);

/* The piece that was there all through `during`, both ends included. Returns NULL where there was
 * none, and also sets `*is_in_doubt` where it may have been any of several. The piece is valid
 * until the next change. */
const BcPiece *bc_code_index_find(const BcCodeIndex *self, uint64_t address, BcSpan during,
                                  bool *is_in_doubt);
