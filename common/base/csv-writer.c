#include "common/base/csv-writer.h"

#include "common/base/safe-text.h"

#include <glib.h>
#include <string.h>

static void begin_cell(BcCsv *self)
{
    if (self->needs_comma)
        putc(',', self->out);
    self->needs_comma = true;
}

void bc_csv_text(BcCsv *self, const char *text)
{
    begin_cell(self);
    g_autofree char *safe = bc_safe_text(text ?: "");

    /* Where a comma is the decimal point, spreadsheets split at semicolons. */
    const bool is_quoted = strpbrk(safe, ",;\"");
    if (is_quoted)
        putc('"', self->out);
    if (bc_text_is_formula(safe))
        putc('\'', self->out);
    for (const char *c = safe; *c; c++) {
        if (*c == '"')
            putc('"', self->out);
        putc(*c, self->out);
    }
    if (is_quoted)
        putc('"', self->out);
}

void bc_csv_integer_if(BcCsv *self, bool is_known, int64_t value)
{
    begin_cell(self);
    if (is_known)
        fprintf(self->out, "%" G_GINT64_FORMAT, value);
}

void bc_csv_integer(BcCsv *self, int64_t value)
{
    bc_csv_integer_if(self, true, value);
}

void bc_csv_end_row(BcCsv *self)
{
    putc('\n', self->out);
    self->needs_comma = false;
}
