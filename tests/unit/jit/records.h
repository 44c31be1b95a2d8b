/* Appends the parts of a jitdump file, laid out from the specification. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define V8_PADDING 0xdeadbeef

void put_header(GString *file, uint32_t padding);
void put_load(GString *file, int64_t time_ns, uint64_t start, uint64_t bytes, const char *label);
void put_move(GString *file, int64_t time_ns, uint64_t from, uint64_t to, uint64_t bytes);

/* Lines 10, 11 and 12 of `source`, 16 bytes each from `first`. */
void put_lines(GString *file, uint64_t start, uint64_t first, const char *source);
