/* A piece goes into a bucket by its start, in the smallest size of bucket that is at least as large
 * as itself. So one that holds an address is in that address's bucket or in the one before. */
#include "target/jit/code-index.h"

#include "common/base/intern.h"

#define SMALLEST_SHIFT 12
#define SHIFT_STEP 5
#define N_LEVELS 5
#define MAX_STEPS 4096
#define MAX_CANDIDATES 32

struct BcCodeIndex {
    GArray *pieces;    /* a piece's number is its place here, plus one */
    GArray *older;     /* for each piece, the number of the one before it in its bucket */
    BcIntern *buckets; /* (level, start >> shift) */
    GArray *newest;    /* for each bucket */
    unsigned used_levels;
};

typedef struct {
    uint64_t address;
    BcSpan during;
    uint32_t settled; /* the newest piece that was certainly there before */
    uint32_t candidates[MAX_CANDIDATES];
    size_t n_candidates;
    size_t steps;
} Search;

static unsigned shift_of(unsigned level)
{
    return SMALLEST_SHIFT + SHIFT_STEP * level;
}

static const BcPiece *piece_of(const BcCodeIndex *self, uint32_t number)
{
    return &g_array_index(self->pieces, BcPiece, number - 1);
}

static void init(BcCodeIndex *self)
{
    *self = (BcCodeIndex){
        g_array_new(false, false, sizeof(BcPiece)),
        g_array_new(false, false, sizeof(uint32_t)),
        bc_intern_new(),
        g_array_new(false, true, sizeof(uint32_t)),
    };
}

static void clear(BcCodeIndex *self)
{
    g_array_unref(self->pieces);
    g_array_unref(self->older);
    bc_intern_free(self->buckets);
    g_array_unref(self->newest);
}

BcCodeIndex *bc_code_index_new(void)
{
    BcCodeIndex *self = g_new(BcCodeIndex, 1);
    init(self);
    return self;
}

void bc_code_index_free(BcCodeIndex *self)
{
    clear(self);
    g_free(self);
}

void bc_code_index_add(BcCodeIndex *self, const BcPiece *piece)
{
    unsigned level = 0;
    while (piece->bytes > UINT64_C(1) << shift_of(level))
        level++;
    self->used_levels |= 1U << level;

    const uint32_t bucket =
        bc_intern_add(self->buckets, (BcPair){level, piece->start >> shift_of(level)}, NULL);
    g_array_set_size(self->newest, bc_intern_count(self->buckets) + 1);
    uint32_t *newest = &g_array_index(self->newest, uint32_t, bucket);
    g_array_append_vals(self->older, newest, 1);
    g_array_append_vals(self->pieces, piece, 1);
    *newest = self->pieces->len;
}

size_t bc_code_index_count(const BcCodeIndex *self)
{
    return self->pieces->len;
}

void bc_code_index_keep_newest(BcCodeIndex *self, size_t count)
{
    g_autoptr(GArray) old = g_array_ref(self->pieces);
    clear(self);
    init(self);
    for (size_t i = old->len - MIN(count, old->len); i < old->len; i++)
        bc_code_index_add(self, &g_array_index(old, BcPiece, i));
}

/* Returns false where there is too much to look through. */
static bool search_bucket(const BcCodeIndex *self, Search *search, BcPair key)
{
    uint32_t number = g_array_index(self->newest, uint32_t, bc_intern_find(self->buckets, key));
    for (; number > search->settled; number = g_array_index(self->older, uint32_t, number - 1)) {
        const BcPiece *piece = piece_of(self, number);
        if (++search->steps > MAX_STEPS || search->n_candidates == MAX_CANDIDATES)
            return false;
        if (search->address - piece->start >= piece->bytes)
            continue;
        if (piece->born.end_ns <= search->during.start_ns)
            search->settled = number;
        else if (piece->born.start_ns < search->during.end_ns ||
                 piece->born.end_ns <= search->during.end_ns)
            search->candidates[search->n_candidates++] = number;
    }
    return true;
}

static bool is_same_code(const BcPiece *a, const BcPiece *b)
{
    return a->label_hash == b->label_hash && a->is_gap == b->is_gap;
}

const BcPiece *bc_code_index_find(const BcCodeIndex *self, uint64_t address, BcSpan during,
                                  bool *is_in_doubt)
{
    Search search = {address, during};
    *is_in_doubt = true;
    for (unsigned level = 0; level < N_LEVELS; level++) {
        const uint64_t bucket = address >> shift_of(level);
        if (self->used_levels >> level & 1 &&
            (!search_bucket(self, &search, (BcPair){level, bucket}) ||
             !search_bucket(self, &search, (BcPair){level, bucket - 1})))
            return NULL;
    }

    const BcPiece *found = search.settled ? piece_of(self, search.settled) : NULL;
    for (size_t i = 0; i < search.n_candidates; i++) {
        const BcPiece *candidate = piece_of(self, search.candidates[i]);
        if (search.candidates[i] < search.settled)
            continue;
        if (found && !is_same_code(found, candidate))
            return NULL;
        found = found ?: candidate;
    }
    *is_in_doubt = false;
    return found && !found->is_gap ? found : NULL;
}
