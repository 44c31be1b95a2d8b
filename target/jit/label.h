/* Takes a runtime's label for some code apart, so that a function is one function in every tier.
 *
 *   JS:*parse /app/a.js:12:15    parse, in /app/a.js at line 12
 *   JS:~ /app/a.js:3:59          (anonymous:3:59)
 *   py::main:/app/a.py           py::main, in /app/a.py
 *
 * Any other label is the function's name as it stands. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The texts are interned GRefStrings, so equal ones have one address. All may be NULL. */
typedef struct {
    char *function;
    char *file;
    char *script; /* the file in short, where only that tells functions of one name apart */
    uint32_t line;
    bool is_interpreted; /* by V8 */
} BcJitName;

BcJitName bc_jit_name_from_label(const char *label, size_t bytes);

/* Takes a line from a table of lines, unless it belongs to another script's inlined function. */
void bc_jit_name_set_line(BcJitName *self, const char *file, uint32_t line);

void bc_jit_name_clear(BcJitName *self);
