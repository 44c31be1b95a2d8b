/* Unsigned LEB128: seven bits to a byte, the lowest first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BC_VARINT_MAX_BYTES 10

static inline uint8_t *bc_varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)value | 0x80;
    *out++ = (uint8_t)value;
    return out;
}

/* The value of a varint of up to eight bytes with zeros after it, or of a vector of such words. */
#define BC_VARINT_SQUEEZE(word)                                                  \
    __extension__({                                                              \
        __typeof__(word) bits = (word);                                          \
        bits = (bits & 0x007f007f007f007fU) | (bits & 0x7f007f007f007f00U) >> 1; \
        bits = (bits & 0x00003fff00003fffU) | (bits & 0x3fff00003fff0000U) >> 2; \
        (bits & 0x000000000fffffffU) | (bits & 0x0fffffff00000000U) >> 4;        \
    })

static inline bool bc_varint_get(const uint8_t **cursor, const uint8_t *end, uint64_t *value)
{
    /* Lengths are unpredictable, so up to eight bytes are taken without a branch for each. */
    if (end - *cursor >= 8) {
        uint64_t word;
        memcpy(&word, *cursor, sizeof word);
        const uint64_t stops = ~word & 0x8080808080808080U;
        if (stops) {
            *cursor += __builtin_ctzll(stops) / 8 + 1;
            *value = BC_VARINT_SQUEEZE(word & (stops ^ (stops - 1)));
            return true;
        }
    }
    uint64_t result = 0;
    for (unsigned shift = 0; *cursor < end && shift < 64; shift += 7) {
        const uint8_t byte = *(*cursor)++;
        result |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = result;
            return true;
        }
    }
    return false;
}

/* The same for `count` of them, and quicker. */
bool bc_varint_get_many(const uint8_t **cursor, const uint8_t *end, uint64_t *values, size_t count);
