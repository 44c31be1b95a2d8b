#include "gui/record/shell-words.h"

#include "common/base/error.h"

/* `quote` is the one that is open at `c`, or 0. */
static bool needs_shell(char c, char quote, bool starts_word)
{
    if (quote)
        return quote == '"' && strchr("$`", c);
    return strchr("|&;<>()$`*", c) || (starts_word && strchr("#~", c));
}

static bool is_home(const char *word)
{
    return word[0] == '~' && (!word[1] || word[1] == '/' || g_ascii_isspace(word[1]));
}

static bool expand(const char *line, const char *home, GString *expanded, GError **error)
{
    char quote = 0;
    bool starts_word = true;
    for (const char *c = line; *c; c++) {
        if (*c == '\\' && quote != '\'' && c[1]) {
            g_string_append_len(expanded, c++, 2);
            starts_word = false;
            continue;
        }
        if (starts_word && home && is_home(c)) {
            g_autofree char *quoted = g_shell_quote(home);
            g_string_append(expanded, quoted);
        } else if (needs_shell(*c, quote, starts_word)) {
            return bc_fail(error, BC_ERROR_USAGE,
                           "%c needs a shell. Put it in single quotes, or use sh -c '…'.", *c);
        } else {
            g_string_append_c(expanded, *c);
        }
        if (*c == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *c))
            quote = *c;
        starts_word = !quote && g_ascii_isspace(*c);
    }
    return !quote || bc_fail(error, BC_ERROR_USAGE, "The quote %c is not closed.", quote);
}

char **bc_shell_words_split(const char *line, const char *home, GError **error)
{
    g_autoptr(GString) expanded = g_string_new(NULL);
    char **words = NULL;
    if (!line[strspn(line, " \t\n")])
        return g_new0(char *, 1);
    if (expand(line, home, expanded, error) &&
        !g_shell_parse_argv(expanded->str, NULL, &words, NULL))
        bc_fail(error, BC_ERROR_USAGE, "Nothing follows the last backslash.");
    return words;
}
