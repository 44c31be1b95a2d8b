#include "gui/record/transcript.h"

#include "common/base/safe-text.h"

#include <stdbool.h>

/* GTK lays out a line as a whole, so longer ones are broken. */
#define LONGEST_LINE_BYTES 1000
#define TAB_COLUMNS 8
#define ESCAPE '\033'

typedef enum {
    IN_TEXT,
    AFTER_ESCAPE,
    IN_CONTROL_SEQUENCE, /* as for a colour */
    IN_CONTROL_STRING,   /* as for a window's title */
} State;

struct BcTranscript {
    GString *lines;
    GString *open_line; /* raw bytes */
    size_t n_lines;
    uint64_t dropped_bytes;
    State state;
    bool has_returned;
    size_t saved_length; /* of the open line, where its cursor was saved; or SIZE_MAX */
};

BcTranscript *bc_transcript_new(void)
{
    BcTranscript *self = g_new0(BcTranscript, 1);
    self->lines = g_string_new(NULL);
    self->open_line = g_string_new(NULL);
    self->saved_length = SIZE_MAX;
    return self;
}

void bc_transcript_free(BcTranscript *self)
{
    g_string_free(self->lines, TRUE);
    g_string_free(self->open_line, TRUE);
    g_free(self);
}

static void drop_older_half(BcTranscript *self)
{
    const char *kept = self->lines->str;
    for (size_t i = self->n_lines / 2; i > 0; i--, self->n_lines--)
        kept = strchr(kept, '\n') + 1;
    self->dropped_bytes += kept - self->lines->str;
    g_string_erase(self->lines, 0, kept - self->lines->str);
}

static void end_line(BcTranscript *self)
{
    g_autofree char *line = bc_transcript_open_line(self);
    g_string_append_c(g_string_append(self->lines, line), '\n');
    g_string_truncate(self->open_line, 0);
    self->saved_length = SIZE_MAX;
    self->n_lines++;
    while (self->n_lines > BC_TRANSCRIPT_MOST_LINES || self->lines->len > BC_TRANSCRIPT_MOST_BYTES)
        drop_older_half(self);
}

static void put(BcTranscript *self, char c)
{
    if (self->has_returned)
        g_string_truncate(self->open_line, 0);
    self->has_returned = false;

    /* A character is left whole. */
    const bool continues = (c & 0xc0) == 0x80;
    if (self->open_line->len >= LONGEST_LINE_BYTES + (continues ? 3 : 0))
        end_line(self);
    g_string_append_c(self->open_line, c);
}

static void take_text(BcTranscript *self, char c)
{
    GString *line = self->open_line;
    if (c == '\r') {
        self->has_returned = true;
    } else if (c == '\b') {
        const char *last = g_utf8_find_prev_char(line->str, line->str + line->len);
        g_string_truncate(line, last ? last - line->str : 0);
    } else if (c == '\t') {
        do
            put(self, ' ');
        while (line->len % TAB_COLUMNS);
    } else if (!g_ascii_iscntrl(c)) {
        put(self, c);
    }
}

/* After ECMA-48. */
static State state_after(State state, char c)
{
    if (state == IN_CONTROL_STRING)
        return c == '\a' ? IN_TEXT : state;
    if (state == IN_CONTROL_SEQUENCE)
        return c >= ' ' && c <= '?' ? state : IN_TEXT;
    if (c == '[')
        return IN_CONTROL_SEQUENCE;
    if (c && strchr("]PX^_", c))
        return IN_CONTROL_STRING;
    return c >= ' ' && c <= '/' ? AFTER_ESCAPE : IN_TEXT;
}

/* A program that returns to a saved cursor, as bpfcollect does, is taking back a passing note. */
static void take_sequence(BcTranscript *self, char c)
{
    if (self->state == AFTER_ESCAPE && c == '7')
        self->saved_length = self->open_line->len;
    else if (self->state == AFTER_ESCAPE && c == '8')
        g_string_truncate(self->open_line, self->saved_length);
    self->state = state_after(self->state, c);
}

void bc_transcript_feed(BcTranscript *self, const char *bytes, size_t length)
{
    for (const char *c = bytes; c < bytes + length; c++) {
        if (*c == '\n') {
            /* So that a sequence which never ends hides no more than its line. */
            self->state = IN_TEXT;
            end_line(self);
        } else if (*c == ESCAPE) {
            self->state = AFTER_ESCAPE;
        } else if (self->state == IN_TEXT) {
            take_text(self, *c);
        } else {
            take_sequence(self, *c);
        }
    }
}

const char *bc_transcript_lines(const BcTranscript *self)
{
    return self->lines->str;
}

uint64_t bc_transcript_dropped_bytes(const BcTranscript *self)
{
    return self->dropped_bytes;
}

char *bc_transcript_open_line(const BcTranscript *self)
{
    return bc_safe_text(self->open_line->str);
}
