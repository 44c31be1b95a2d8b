#include "common/base/command-line.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static void append_word(GString *line, const char *word)
{
    /* zsh takes a word that starts with = for a program's name. */
    bool is_plain = *word && *word != '=';
    for (const char *c = word; *c; c++)
        is_plain &= g_ascii_isalnum(*c) || strchr("%+,-./:=@_", *c) || (unsigned char)*c >= 0x80;
    g_autofree char *quoted = is_plain ? NULL : g_shell_quote(word);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted ?: word);
}

char **bc_command_line_split_args(const char *args, size_t bytes)
{
    GPtrArray *words = g_ptr_array_new();
    for (size_t at = 0, length; at < bytes; at += length + 1) {
        length = strnlen(args + at, bytes - at);
        g_ptr_array_add(words, g_strndup(args + at, length));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

char *bc_command_line_from_args(const char *args, size_t bytes)
{
    g_auto(GStrv) words = bc_command_line_split_args(args, bytes);
    return bc_command_line_from_argv(words);
}

char *bc_command_line_from_argv(char *const *argv)
{
    GString *line = g_string_new(NULL);
    for (; *argv; argv++)
        append_word(line, *argv);
    return g_string_free(line, false);
}
