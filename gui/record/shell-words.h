/* The words of a line that someone typed. No shell is run. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Honours quotes and backslashes. What only a shell could do, such as a pipe, a variable or a
 * wildcard, is an error, since passing it on would run something that was not meant. A ~ that
 * starts a word, or a path in NAME=value, becomes `home`, and is an error where that is NULL. A
 * blank line has no words. */
char **bc_shell_words_split(const char *line, const char *home, GError **error);

/* Whether it is NAME=value. */
bool bc_shell_words_is_assignment(const char *word);
