/* Streams indented JSON. Start with `BcJson json = {out};` and check `out` for errors at the end.
 *
 * `key` names a member of an object, and is NULL inside an array and for the outermost value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *out;
    int depth;
    bool needs_comma;
    bool is_one_line;
    bool keeps_line_breaks; /* in strings, as \n */
} BcJson;

void bc_json_begin_object(BcJson *self, const char *key);
void bc_json_end_object(BcJson *self);
void bc_json_begin_array(BcJson *self, const char *key);
void bc_json_end_array(BcJson *self);

/* Any bytes will do: they pass through bc_safe_text(). NULL is written as null. */
void bc_json_string(BcJson *self, const char *key, const char *text);
void bc_json_integer(BcJson *self, const char *key, int64_t value);
void bc_json_boolean(BcJson *self, const char *key, bool value);
void bc_json_null(BcJson *self, const char *key);

/* `value` divided by 10 to the power of `decimals`, which is 1 to 18. It is exact. */
void bc_json_decimal(BcJson *self, const char *key, int64_t value, int decimals);

/* A value that is JSON already. */
void bc_json_literal(BcJson *self, const char *key, const char *json);
