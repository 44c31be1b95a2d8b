#include "common/base/json-writer.h"

#include "common/base/safe-text.h"

#include <glib.h>
#include <string.h>

static void put_safe(BcJson *self, const char *text)
{
    g_autofree char *safe = bc_safe_text(text);
    for (const char *c = safe; *c; c++) {
        if (*c == '"' || *c == '\\')
            putc('\\', self->out);
        putc(*c, self->out);
    }
}

static void put_quoted(BcJson *self, const char *text)
{
    putc('"', self->out);
    for (const char *end; self->keeps_line_breaks && (end = strchr(text, '\n')); text = end + 1) {
        g_autofree char *line = g_strndup(text, end - text);
        put_safe(self, line);
        fputs("\\n", self->out);
    }
    put_safe(self, text);
    putc('"', self->out);
}

static void new_line(BcJson *self)
{
    if (!self->is_one_line)
        fprintf(self->out, "\n%*s", 2 * self->depth, "");
}

static void begin_value(BcJson *self, const char *key)
{
    if (self->needs_comma)
        putc(',', self->out);
    self->needs_comma = true;
    if (self->depth)
        new_line(self);
    if (key) {
        put_quoted(self, key);
        fputs(": ", self->out);
    }
}

static void begin_container(BcJson *self, const char *key, char bracket)
{
    begin_value(self, key);
    putc(bracket, self->out);
    self->depth++;
    self->needs_comma = false;
}

static void end_container(BcJson *self, char bracket)
{
    self->depth--;
    if (self->needs_comma)
        new_line(self);
    self->needs_comma = true;
    putc(bracket, self->out);
    if (!self->depth)
        putc('\n', self->out);
}

void bc_json_begin_object(BcJson *self, const char *key)
{
    begin_container(self, key, '{');
}

void bc_json_end_object(BcJson *self)
{
    end_container(self, '}');
}

void bc_json_begin_array(BcJson *self, const char *key)
{
    begin_container(self, key, '[');
}

void bc_json_end_array(BcJson *self)
{
    end_container(self, ']');
}

void bc_json_string(BcJson *self, const char *key, const char *text)
{
    begin_value(self, key);
    if (text)
        put_quoted(self, text);
    else
        fputs("null", self->out);
}

void bc_json_integer(BcJson *self, const char *key, int64_t value)
{
    begin_value(self, key);
    fprintf(self->out, "%" G_GINT64_FORMAT, value);
}

void bc_json_boolean(BcJson *self, const char *key, bool value)
{
    begin_value(self, key);
    fputs(value ? "true" : "false", self->out);
}

void bc_json_null(BcJson *self, const char *key)
{
    bc_json_string(self, key, NULL);
}

void bc_json_decimal(BcJson *self, const char *key, int64_t value, int decimals)
{
    uint64_t unit = 1;
    for (int i = 0; i < decimals; i++)
        unit *= 10;
    const uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    begin_value(self, key);
    fprintf(self->out, "%s%" G_GUINT64_FORMAT ".%0*" G_GUINT64_FORMAT, value < 0 ? "-" : "",
            size / unit, decimals, size % unit);
}

void bc_json_literal(BcJson *self, const char *key, const char *json)
{
    begin_value(self, key);
    fputs(json, self->out);
}
