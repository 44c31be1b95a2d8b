/* A command's words as one line that a shell would split into the same words. */
#pragma once

#include <stddef.h>

/* `args` has a NUL after each word, though the last may lack it. Use g_strfreev(). */
char **bc_command_line_split_args(const char *args, size_t bytes);

char *bc_command_line_from_args(const char *args, size_t bytes);
char *bc_command_line_from_argv(char *const *argv);
