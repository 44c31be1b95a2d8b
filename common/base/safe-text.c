#include "common/base/safe-text.h"

#include <glib.h>
#include <string.h>

static bool is_harmless(gunichar c)
{
    const bool is_control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    const bool breaks_or_reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return c <= 0x10ffff && !is_control && !breaks_or_reorders;
}

char *bc_safe_text(const char *bytes)
{
    GString *text = g_string_new(NULL);
    while (*bytes) {
        const char *start = bytes;
        while (*bytes && is_harmless(g_utf8_get_char_validated(bytes, -1)))
            bytes = g_utf8_next_char(bytes);
        g_string_append_len(text, start, bytes - start);
        if (*bytes)
            g_string_append_printf(text, "\\x%02x", (unsigned char)*bytes++);
    }
    return g_string_free(text, false);
}

bool bc_text_is_formula(const char *text)
{
    const char first = text[strspn(text, " ")];
    return first && strchr("=+-@", first);
}
