#include "target/subject/command-line.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static void append_word(GString *line, const char *word)
{
    bool is_plain = *word;
    for (const char *c = word; *c; c++)
        is_plain &= g_ascii_isalnum(*c) || strchr("%+,-./:=@_", *c) || (unsigned char)*c >= 0x80;
    g_autofree char *quoted = is_plain ? NULL : g_shell_quote(word);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted ?: word);
}

char *bc_command_line_from_args(const char *args, size_t bytes)
{
    GString *line = g_string_new(NULL);
    for (size_t at = 0; at < bytes;) {
        g_autofree char *word = g_strndup(args + at, strnlen(args + at, bytes - at));
        append_word(line, word);
        at += strlen(word) + 1;
    }
    return g_string_free(line, false);
}

char *bc_command_line_from_argv(char *const *argv)
{
    GString *line = g_string_new(NULL);
    for (; *argv; argv++)
        append_word(line, *argv);
    return g_string_free(line, false);
}
