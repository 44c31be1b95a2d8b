#include "gui/record/shell-words.h"

#include "common/base/error.h"

/* `quote` is the one that is open at `c`, or 0. */
static bool needs_shell(char c, char quote, bool starts_word)
{
    if (quote)
        return quote == '"' && strchr("$`", c);
    return strchr("|&;<>()$`*", c) || (starts_word && strchr("#~", c));
}

/* Where its value starts if `word` is NAME=value, or else NULL. */
static const char *value_in(const char *word)
{
    const char *end = word + strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    return end > word && !g_ascii_isdigit(*word) && *end == '=' ? end + 1 : NULL;
}

/* As in ~/a and PATH=~/a:~/b, where `c` is not quoted. */
static bool is_home(const char *word, const char *c)
{
    if (*c != '~')
        return false;
    const char *value = value_in(word);
    const bool starts_path = c == word || c == value || (value && c[-1] == ':');
    return starts_path && (!c[1] || strchr(value ? "/:" : "/", c[1]) || g_ascii_isspace(c[1]));
}

bool bc_shell_words_is_assignment(const char *word)
{
    return value_in(word) != NULL;
}

static bool expand(const char *line, const char *home, GString *expanded, GError **error)
{
    char quote = 0;
    const char *word = line;
    for (const char *c = line; *c; c++) {
        if (*c == '\\' && quote != '\'' && c[1]) {
            g_string_append_len(expanded, c++, 2);
            continue;
        }
        if (!quote && is_home(word, c)) {
            if (!home)
                return bc_fail(
                    error, BC_ERROR_USAGE,
                    "~ is not known on an ssh host. Give the whole path, or one from the "
                    "command’s folder.");
            g_autofree char *quoted = g_shell_quote(home);
            g_string_append(expanded, quoted);
        } else if (needs_shell(*c, quote, c == word)) {
            return bc_fail(error, BC_ERROR_USAGE,
                           "%c needs a shell. Put it in single quotes, or use sh -c '…'.", *c);
        } else {
            g_string_append_c(expanded, *c);
        }
        if (*c == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *c))
            quote = *c;
        if (!quote && g_ascii_isspace(*c))
            word = c + 1;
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
