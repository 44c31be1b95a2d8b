#include "target/cli/terminal.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LEAST_WIDTH 20
#define USUAL_WIDTH 80
#define USUAL_HEIGHT 24
#define NO_LIMIT (INT_MAX / 2)

/* There is one standard output. */
static struct {
    int width;
    int height;
    bool has_colour;
    int column;
    int lines;
} screen;

static int size_from(const char *variable, int otherwise)
{
    guint64 size;
    const char *text = g_getenv(variable) ?: "";
    return g_ascii_string_to_unsigned(text, 10, 1, NO_LIMIT, &size, NULL) ? (int)size : otherwise;
}

static void look_at_screen(void)
{
    if (screen.width)
        return;
    /* A serial console gives its size as 0. */
    struct winsize size = {0};
    const bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
    const int width = size_from("COLUMNS", is_terminal ? size.ws_col ?: USUAL_WIDTH : NO_LIMIT);
    screen.width = MAX(width, LEAST_WIDTH);
    screen.height = size_from("LINES", size.ws_row ?: USUAL_HEIGHT);
    screen.has_colour =
        is_terminal && !*(g_getenv("NO_COLOR") ?: "") && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

int bc_terminal_width(void)
{
    look_at_screen();
    return screen.width;
}

int bc_terminal_height(void)
{
    look_at_screen();
    return screen.height;
}

int bc_terminal_lines_printed(void)
{
    return screen.lines;
}

/* The end of the longest start of `text` that fits in `*width`, which becomes its width. */
static const char *fit(const char *text, int *width)
{
    int used = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar c = g_utf8_get_char(text);
        const int columns = g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
        if (used + columns > *width)
            break;
        used += columns;
    }
    *width = used;
    return text;
}

int bc_terminal_measure(const char *text)
{
    int width = NO_LIMIT;
    fit(text, &width);
    return width;
}

int bc_terminal_put(BcStyle style, const char *text, int width)
{
    static const char *const codes[] = {
        [BC_STYLE_STRONG] = "1", [BC_STYLE_FAINT] = "2",   [BC_STYLE_WARNING] = "33",
        [BC_STYLE_WORSE] = "31", [BC_STYLE_BETTER] = "36",
    };
    width = MIN(width, bc_terminal_width() - screen.column);
    if (width <= 0 || !*text)
        return 0;
    const bool is_cut = bc_terminal_measure(text) > width;
    width -= is_cut;
    const char *end = fit(text, &width);
    const bool is_styled = screen.has_colour && style != BC_STYLE_PLAIN;
    if (is_styled)
        printf("\033[%sm", codes[style]);
    printf("%.*s%s%s", (int)(end - text), text, is_cut ? "…" : "", is_styled ? "\033[0m" : "");
    screen.column += width + is_cut;
    return width + is_cut;
}

void bc_terminal_pad(int width)
{
    for (; width > 0 && screen.column < bc_terminal_width(); width--, screen.column++)
        putchar(' ');
}

void bc_terminal_end_line(void)
{
    putchar('\n');
    screen.column = 0;
    screen.lines++;
}

void bc_terminal_line(BcStyle style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    bc_terminal_put(style, text, NO_LIMIT);
    bc_terminal_end_line();
}

static void wrap(BcStyle style, const char *text, int indent)
{
    do {
        bc_terminal_pad(indent - screen.column);
        int width = MAX(bc_terminal_width() - screen.column, 2);
        const char *end = fit(text, &width);
        if (*end)
            end = memrchr(text + 1, ' ', end - text) ?: end;
        g_autofree char *line = g_strndup(text, end - text);
        bc_terminal_put(style, line, NO_LIMIT);
        bc_terminal_end_line();
        text = end + strspn(end, " ");
    } while (*text);
}

static int put_label(const char *label)
{
    const int width = bc_terminal_put(BC_STYLE_STRONG, label, NO_LIMIT);
    bc_terminal_pad(MAX(BC_TERMINAL_LABEL_COLUMNS - width, 1));
    return screen.column;
}

void bc_terminal_fact(const char *label, BcStyle style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    wrap(style, text, put_label(label));
}

void bc_terminal_brief_fact(const char *label, const char *text)
{
    put_label(label);
    bc_terminal_line(BC_STYLE_PLAIN, "%s", text);
}

void bc_terminal_paragraph(BcStyle style, const char *text)
{
    wrap(style, text, 0);
}
