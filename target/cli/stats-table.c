#include "target/cli/stats-table.h"

#include "common/base/quantity.h"

#include <stdio.h>

typedef struct {
    bool aligns_left;
    int width;
} Column;

struct BcTextTable {
    GArray *columns;
    GPtrArray *cells;
};

BcTextTable *bc_text_table_new(void)
{
    BcTextTable *self = g_new(BcTextTable, 1);
    self->columns = g_array_new(false, false, sizeof(Column));
    self->cells = g_ptr_array_new_with_free_func(g_free);
    return self;
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
    }
    return width;
}

static Column *column_of(const BcTextTable *self, size_t cell)
{
    return &g_array_index(self->columns, Column, cell % self->columns->len);
}

void bc_text_table_add_column(BcTextTable *self, const char *heading)
{
    if (!heading)
        return;
    const Column column = {*heading == '<'};
    g_array_append_val(self->columns, column);
    bc_text_table_add(self, "%s", heading + column.aligns_left);
}

void bc_text_table_add(BcTextTable *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    Column *column = column_of(self, self->cells->len);
    const int width = width_of(text);
    column->width = MAX(column->width, width);
    g_ptr_array_add(self->cells, text);
}

void bc_text_table_finish(BcTextTable *self, size_t n_rows, const char *how_to_see_all)
{
    putchar('\n');
    for (size_t i = 0; i < self->cells->len; i++) {
        const Column *column = column_of(self, i);
        const char *text = self->cells->pdata[i];
        const bool is_last = (i + 1) % self->columns->len == 0;
        const int padding = column->width - width_of(text);
        printf("%*s%s%*s%s", column->aligns_left ? 0 : padding, "", text,
               column->aligns_left && !is_last ? padding : 0, "", is_last ? "\n" : "  ");
    }
    const size_t n_shown = self->cells->len / self->columns->len - 1;
    if (n_shown < n_rows)
        printf("... and %s more (%s)\n", bc_quantity_count(n_rows - n_shown).text, how_to_see_all);
    g_array_unref(self->columns);
    g_ptr_array_unref(self->cells);
    g_free(self);
}
