/* A table cell that shows a share as a percentage over a bar. */
#pragma once

#include "common/base/quantity.h"

#include <gtk/gtk.h>

#define BC_TYPE_SHARE_CELL (bc_share_cell_get_type())
G_DECLARE_FINAL_TYPE(BcShareCell, bc_share_cell, BC, SHARE_CELL, GtkCellRendererText)

GtkCellRenderer *bc_share_cell_new(void);

/* The cell is blank where `part` is 0. */
void bc_share_cell_set(BcShareCell *self, uint64_t part, uint64_t whole);

/* Such as 12.5%. What is not nothing never reads 0.0%. */
BcQuantity bc_share_format(uint64_t part, uint64_t whole);
