/* Makes any bytes fit to show: on a terminal, in a line-based file or in a widget. */
#pragma once

#include <stdbool.h>

/* Returns valid UTF-8. Invalid bytes, control characters, line separators and the characters that
 * reorder text become \xNN, one for each byte. Free it with g_free(). */
char *bc_safe_text(const char *bytes);

/* Whether a spreadsheet would run a cell with this safe text. A leading apostrophe stops that. */
bool bc_text_is_formula(const char *text);
