/* A comparison's functions as a table, ranked as `bpfcollect diff` ranks them until a heading is
 * clicked. Ctrl+C copies the selected rows. */
#pragma once

#include "common/analysis/difference.h"

#include <gtk/gtk.h>

/* More would make it slow to fill and to sort. */
#define BC_DIFF_TABLE_MOST_ROWS 2000

GtkTreeView *bc_diff_table_new(void);

/* Lists the functions whose name or module has `words`, in either case, and returns how many there
 * are. The reading's comparison must last until it is given another. */
size_t bc_diff_table_show(GtkTreeView *table, BcReading reading, const char *words);

/* That of the row with the cursor, or BC_NO_INDEX. */
uint32_t bc_diff_table_function(GtkTreeView *table);
