#include "target/python/versions/line-table.h"

#include <stdbool.h>

#define CODE_UNIT_BYTES 2
#define NO_LINE_IN_3_10 (-128)

/* From 3.11 an entry starts with a byte 1KKKKLLL: its kind, and its length less one. */
#define ENTRY_START 0x80
#define KIND_SAME_LINE 10 /* and all below; 11 and 12 move on by one and two lines */
#define KIND_NO_COLUMNS 13
#define KIND_LONG 14
#define KIND_NO_LINE 15

#define VARINT_BITS 6
#define VARINT_MORE (1u << VARINT_BITS)
#define VARINT_MAX_SHIFT 30

typedef struct {
    const uint8_t *bytes;
    size_t n_bytes;
    int64_t first_line;
} Table;

/* Pairs of steps, in bytes and in lines, to where each line starts. The last line has no end. */
static int64_t line_until_3_9(Table table, int64_t offset)
{
    int64_t line = table.first_line;
    for (size_t at = 0; at + 1 < table.n_bytes && table.bytes[at] <= offset; at += 2) {
        offset -= table.bytes[at];
        line += (int8_t)table.bytes[at + 1];
    }
    return line;
}

/* Pairs of a run's length and the step to its line. */
static int64_t line_in_3_10(Table table, int64_t offset)
{
    int64_t line = table.first_line;
    for (size_t at = 0; at + 1 < table.n_bytes; at += 2) {
        bool has_line = (int8_t)table.bytes[at + 1] != NO_LINE_IN_3_10;
        line += has_line ? (int8_t)table.bytes[at + 1] : 0;
        offset -= table.bytes[at];
        if (offset < 0)
            return has_line ? line : 0;
    }
    return 0;
}

/* Low bits first, and the lowest is the sign. */
static bool read_step(Table table, size_t at, int64_t *step)
{
    uint64_t value = 0;
    for (unsigned shift = 0; at < table.n_bytes && shift <= VARINT_MAX_SHIFT;
         at++, shift += VARINT_BITS) {
        value |= (uint64_t)(table.bytes[at] % VARINT_MORE) << shift;
        if (!(table.bytes[at] & VARINT_MORE)) {
            *step = value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
            return true;
        }
    }
    return false;
}

static int64_t line_from_3_11(Table table, int64_t offset)
{
    int64_t line = table.first_line;
    for (size_t at = 0; at < table.n_bytes; at++) {
        if (!(table.bytes[at] & ENTRY_START))
            continue;
        int kind = table.bytes[at] >> 3 & 15;
        int64_t step = 0;
        if (kind > KIND_SAME_LINE && kind < KIND_NO_COLUMNS)
            step = kind - KIND_SAME_LINE;
        else if ((kind == KIND_NO_COLUMNS || kind == KIND_LONG) && !read_step(table, at + 1, &step))
            return 0;
        line += step;
        offset -= (int64_t)((table.bytes[at] & 7) + 1) * CODE_UNIT_BYTES;
        if (offset < 0)
            return kind == KIND_NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t bc_python_line_at(unsigned minor, const uint8_t *table, size_t table_bytes,
                           uint32_t first_line, int64_t offset)
{
    Table whole = {table, table_bytes, first_line};
    int64_t line = offset < 0    ? first_line
                   : minor <= 9  ? line_until_3_9(whole, offset)
                   : minor == 10 ? line_in_3_10(whole, offset)
                                 : line_from_3_11(whole, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
