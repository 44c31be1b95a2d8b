/* Makes any bytes fit to show: on a terminal, in a line-based file or in a widget. */
#pragma once

/* Returns valid UTF-8. Invalid bytes, control characters, line separators and the characters that
 * reorder text become \xNN, one for each byte. Free it with g_free(). */
char *bc_safe_text(const char *bytes);
