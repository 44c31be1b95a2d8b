/* Prints cells in aligned columns that fit the terminal. */
#pragma once

#include "target/cli/terminal.h"

typedef struct BcTextTable BcTextTable;

/* A heading that starts with '<' is that of text, which is aligned left and may be cut. Any other
 * is aligned right. One that starts with '?' is left out where there is no room. NULL adds no
 * column. */
BcTextTable *bc_text_table_new(const char *const *headings, size_t count);

/* Fills the next cell, row by row. The text must be safe for a terminal. */
void bc_text_table_add(BcTextTable *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For the last cell that was filled. */
void bc_text_table_style(BcTextTable *self, BcStyle style);

/* Prints the table after an empty line, and frees it. Unless `how_to_see_all` is NULL, it says
 * how many of `n_rows` are left out. */
void bc_text_table_finish(BcTextTable *self, size_t n_rows, const char *how_to_see_all);
