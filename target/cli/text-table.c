#include "target/cli/text-table.h"

#include "common/base/quantity.h"

#define GAP 2
#define LEAST_TEXT_WIDTH 17 /* a thread's name with its id */
#define FAIR_LAST_WIDTH 30

/* The last column says the most, so the others are cut first, down to this share of it. */
#define LAST_COLUMN_WEIGHT 3

typedef struct {
    bool is_text;
    bool is_optional;
    bool is_hidden;
    int width;
} Column;

typedef struct {
    char *text;
    BcStyle style;
} Cell;

struct BcTextTable {
    Column *columns;
    size_t n_columns;
    GArray *cells;
};

static void clear_cell(void *cell)
{
    g_free(((Cell *)cell)->text);
}

BcTextTable *bc_text_table_new(const char *const *headings, size_t count)
{
    BcTextTable *self = g_new(BcTextTable, 1);
    *self = (BcTextTable){g_new0(Column, count), 0, g_array_new(false, false, sizeof(Cell))};
    g_array_set_clear_func(self->cells, clear_cell);
    for (size_t i = 0; i < count; i++) {
        const char *heading = headings[i];
        if (!heading)
            continue;
        Column *column = &self->columns[self->n_columns++];
        heading += column->is_optional = *heading == '?';
        heading += column->is_text = *heading == '<';
        bc_text_table_add(self, "%s", heading);
        bc_text_table_style(self, BC_STYLE_STRONG);
    }
    return self;
}

static Column *column_of(const BcTextTable *self, size_t cell)
{
    return &self->columns[cell % MAX(self->n_columns, 1)];
}

void bc_text_table_add(BcTextTable *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const Cell cell = {g_strdup_vprintf(format, args)};
    va_end(args);
    Column *column = column_of(self, self->cells->len);
    const int width = bc_terminal_measure(cell.text);
    column->width = MAX(column->width, width);
    g_array_append_val(self->cells, cell);
}

void bc_text_table_style(BcTextTable *self, BcStyle style)
{
    g_array_index(self->cells, Cell, self->cells->len - 1).style = style;
}

/* With text cut to `most_text` columns, or in the last column to `most_last`. */
static int measure(const BcTextTable *self, int most_text, int most_last)
{
    int width = -GAP;
    for (size_t i = 0; i < self->n_columns; i++) {
        const Column *column = &self->columns[i];
        const int most = i + 1 < self->n_columns ? most_text : most_last;
        if (!column->is_hidden)
            width += GAP + (column->is_text ? MIN(column->width, most) : column->width);
    }
    return width;
}

static Column *find_widest_text(const BcTextTable *self)
{
    Column *widest = NULL;
    int most = 0;
    for (size_t i = 0; i < self->n_columns; i++) {
        Column *column = &self->columns[i];
        const int weighed = column->width * (i + 1 < self->n_columns ? LAST_COLUMN_WEIGHT : 1);
        if (column->is_text && !column->is_hidden && column->width > LEAST_TEXT_WIDTH &&
            weighed > most) {
            widest = column;
            most = weighed;
        }
    }
    return widest;
}

static void fit(BcTextTable *self, int width)
{
    for (size_t i = self->n_columns;
         i-- && measure(self, LEAST_TEXT_WIDTH, FAIR_LAST_WIDTH) > width;)
        self->columns[i].is_hidden = self->columns[i].is_optional;
    Column *widest;
    while (measure(self, INT_MAX, INT_MAX) > width && (widest = find_widest_text(self)))
        widest->width--;
}

static void print_cell(const Column *column, const Cell *cell, bool is_last)
{
    if (!column->is_text)
        bc_terminal_pad(column->width - bc_terminal_measure(cell->text));
    const int width = bc_terminal_put(cell->style, cell->text, column->width);
    if (is_last)
        bc_terminal_end_line();
    else
        bc_terminal_pad(GAP + (column->is_text ? column->width - width : 0));
}

void bc_text_table_finish(BcTextTable *self, size_t n_rows, const char *how_to_see_all)
{
    fit(self, bc_terminal_width());
    bc_terminal_end_line();
    size_t n_lines = 0;
    for (size_t i = 0; i < self->cells->len; i++) {
        const Column *column = column_of(self, i);
        const bool is_last = column + 1 == self->columns + self->n_columns;
        if (!column->is_hidden)
            print_cell(column, &g_array_index(self->cells, Cell, i), is_last);
        n_lines += is_last;
    }
    if (how_to_see_all && n_lines <= n_rows)
        bc_terminal_line(BC_STYLE_FAINT, "... and %s more (%s)",
                         bc_quantity_count(n_rows - n_lines + 1).text, how_to_see_all);
    g_array_unref(self->cells);
    g_free(self->columns);
    g_free(self);
}
