/* Streams CSV as in RFC 4180, but with plain newlines. Start with `BcCsv csv = {out};`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *out;
    bool needs_comma;
} BcCsv;

/* Any bytes will do: they pass through bc_safe_text(), and text that a spreadsheet would run gains
 * a leading apostrophe. NULL is an empty cell. */
void bc_csv_text(BcCsv *self, const char *text);
void bc_csv_integer(BcCsv *self, int64_t value);

/* An empty cell unless `is_known`. */
void bc_csv_integer_if(BcCsv *self, bool is_known, int64_t value);
void bc_csv_end_row(BcCsv *self);
