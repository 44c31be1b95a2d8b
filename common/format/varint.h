/* Unsigned LEB128: seven bits to a byte, the lowest first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BC_VARINT_MAX_BYTES 10

static inline uint8_t *bc_varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)value | 0x80;
    *out++ = (uint8_t)value;
    return out;
}

static inline bool bc_varint_get(const uint8_t **cursor, const uint8_t *end, uint64_t *value)
{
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
