/* Prints cells in aligned columns. */
#pragma once

#include <glib.h>

typedef struct BcTextTable BcTextTable;

BcTextTable *bc_text_table_new(void);

/* A heading that starts with '<' is aligned left, and any other right. NULL adds no column. All
 * columns come before the first cell. */
void bc_text_table_add_column(BcTextTable *self, const char *heading);

/* Fills the next cell, row by row. The text must be safe for a terminal. */
void bc_text_table_add(BcTextTable *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints the table after an empty line, says how many of `n_rows` are left out, and frees it. */
void bc_text_table_finish(BcTextTable *self, size_t n_rows, const char *how_to_see_all);
