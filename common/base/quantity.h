/* Numbers as people read and type them, the same in every locale. */
#pragma once

#include "common/base/span.h"

/* Returned by value, so that it can stand in a printf call: bc_quantity_bytes(n).text */
typedef struct {
    char text[32];
} BcQuantity;

BcQuantity bc_quantity_duration(int64_t ns);  /* 850 ns, 12.3 µs, 1.25 s, 7,200 s */
BcQuantity bc_quantity_bytes(uint64_t bytes); /* 912 B, 1.25 MB */
BcQuantity bc_quantity_count(uint64_t count); /* 12,345 */

/* For tables, in which "0 ns" would stand out. */
static inline BcQuantity bc_quantity_duration_or_0(int64_t ns)
{
    return ns ? bc_quantity_duration(ns) : (BcQuantity){"0"};
}

/* Reads 10, 1.5s, 500ms, 20us, 2m or 1h. A bare number is seconds. */
bool bc_quantity_parse_duration(const char *text, int64_t *ns);

/* Reads FROM:TO, two such times in order. Either may be left out. */
bool bc_quantity_parse_range(const char *text, BcSpan *range);
