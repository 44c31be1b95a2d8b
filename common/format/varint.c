/* Read one by one, each varint must wait for the length of the one before. Here the ends of all
 * those in a stretch are found first, and the values are then squeezed two at a time. */
#include "common/format/varint.h"

#define STRETCH_BYTES 64
#define WORD_BYTES 8

typedef uint64_t Pair __attribute__((vector_size(16)));

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A bit for each byte of the stretch that ends a varint. */
static inline uint64_t find_ends(const uint8_t *bytes)
{
    uint64_t ends = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < STRETCH_BYTES; i += WORD_BYTES)
        ends |= (~word_at(bytes + i) & 0x8080808080808080U) * 0x0002040810204081U >> 56 << i;
    return ends;
}

static inline bool all_fit_a_word(uint64_t ends)
{
    uint64_t runs = ~ends;
    runs &= runs >> 1;
    runs &= runs >> 2;
    return !(runs & runs >> 4);
}

/* Each word starts with a varint. */
static void squeeze_words(uint64_t *words, size_t count)
{
    for (size_t i = 0; i + 1 < count; i += 2) {
        Pair pair;
        memcpy(&pair, &words[i], sizeof pair);
        const Pair stops = ~pair & 0x8080808080808080U;
        pair &= stops ^ (stops - 1);
        pair = BC_VARINT_SQUEEZE(pair);
        memcpy(&words[i], &pair, sizeof pair);
    }
    if (count % 2) {
        const uint64_t word = words[count - 1];
        const uint8_t *cursor = (const uint8_t *)&word;
        bc_varint_get(&cursor, cursor + WORD_BYTES, &words[count - 1]);
    }
}

/* Returns how many it took. It stops near the end of the bytes, and near a very long varint. */
static size_t take_words(const uint8_t **cursor, const uint8_t *end, uint64_t *words, size_t count)
{
    const uint8_t *bytes = *cursor;
    size_t done = 0;
    while (done < count && end - bytes >= STRETCH_BYTES + WORD_BYTES) {
        uint64_t ends = find_ends(bytes);
        if (!all_fit_a_word(ends))
            break;
        size_t start = 0;
        for (; ends && done < count; ends &= ends - 1) {
            words[done++] = word_at(bytes + start);
            start = (unsigned)__builtin_ctzll(ends) + 1;
        }
        bytes += start;
    }
    *cursor = bytes;
    return done;
}

bool bc_varint_get_many(const uint8_t **cursor, const uint8_t *end, uint64_t *values, size_t count)
{
    size_t done = take_words(cursor, end, values, count);
    squeeze_words(values, done);
    for (; done < count; done++)
        if (!bc_varint_get(cursor, end, &values[done]))
            return false;
    return true;
}
