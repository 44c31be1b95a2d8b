/* Lines for standard output that fit the terminal, in colour where that is wanted.
 * All text must be safe for a terminal already, as a report's is. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BC_TERMINAL_LABEL_COLUMNS 10

typedef enum {
    BC_STYLE_PLAIN,
    BC_STYLE_STRONG,
    BC_STYLE_FAINT,
    BC_STYLE_WARNING,
    BC_STYLE_WORSE,
    BC_STYLE_BETTER,
} BcStyle;

/* COLUMNS and LINES overrule the terminal. Without either there is no limit to the width, so that
 * a pipe gets whole names, and the height is 24. */
int bc_terminal_width(void);
int bc_terminal_height(void);

/* How many lines have been ended so far. */
int bc_terminal_lines_printed(void);

/* In columns. */
int bc_terminal_measure(const char *text);

/* Adds to the line. Text that is wider than `width`, or than the rest of the line, ends in an
 * ellipsis. Returns the columns that it took. */
int bc_terminal_put(BcStyle style, const char *text, int width);
void bc_terminal_pad(int width);
void bc_terminal_end_line(void);

/* One whole line, cut to fit. */
void bc_terminal_line(BcStyle style, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A label, and text in a column beside it that is wrapped to fit. */
void bc_terminal_fact(const char *label, BcStyle style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The same on one line, cut to fit. */
void bc_terminal_brief_fact(const char *label, const char *text);

/* Wrapped to fit, with no label. */
void bc_terminal_paragraph(BcStyle style, const char *text);
