/* Lines against each interpreter's own account of them. */
#include "target/python/versions/line-table.h"
#include "tests/unit/python/pythons.h"

#include <string.h>

/* Exactly as large as the table, so that the sanitizers see a read past it. */
static uint8_t *from_hex(const char *text, size_t *bytes)
{
    *bytes = strcspn(text, " ") / 2;
    uint8_t *table = g_malloc(*bytes);
    for (size_t i = 0; i < *bytes; i++)
        table[i] = g_ascii_xdigit_value(text[2 * i]) << 4 | g_ascii_xdigit_value(text[2 * i + 1]);
    return table;
}

/* Returns how many instructions it checked. */
static size_t check_code(unsigned minor, char *text)
{
    uint32_t first_line = g_ascii_strtoull(text, &text, 10);
    size_t bytes;
    g_autofree uint8_t *table = from_hex(text + strlen(" x"), &bytes);
    text += strlen(" x") + 2 * bytes;
    g_assert_cmpuint(bc_python_line_at(minor, table, bytes, first_line, -2), ==, first_line);

    int64_t offset = 0;
    for (; *text; offset += 2) {
        uint32_t line = g_ascii_strtoull(text, &text, 10);
        g_assert_cmpuint(bc_python_line_at(minor, table, bytes, first_line, offset), ==, line);
        uint32_t when_cut = bc_python_line_at(minor, table, bytes / 2, first_line, offset);
        g_assert_true(minor < 10 || when_cut == line || when_cut == 0);
    }
    if (minor >= 10)
        g_assert_cmpuint(bc_python_line_at(minor, table, bytes, first_line, offset), ==, 0);
    return offset / 2;
}

static void lines_agree_with_python(const void *data)
{
    const Python *python = data;
    g_auto(GStrv) codes = fixture_run(python->command, "-BI",
                                      BC_SOURCE_ROOT "/tests/unit/python/true-lines.py", NULL);
    size_t n_checked = 0;
    for (char **code = codes; *code && **code; code++)
        n_checked += check_code(python->minor, *code);
    g_assert_cmpuint(n_checked, >, 20000);
}

/* The default suite has only 3.11. These are what 3.9 and 3.10 make of one small function. */
static void older_encodings_are_read(void)
{
    char in_3_9[] = "1 x00010801067f0049 2 2 2 2 3 3 3 203 203 203 203";
    char in_3_10[] = "1 x028008010601007f0449008104b6 0 2 2 2 2 3 3 3 203 203 2 2";
    g_assert_cmpuint(check_code(9, in_3_9), >, 10);
    g_assert_cmpuint(check_code(10, in_3_10), >, 10);
}

static void garbage_gives_a_possible_line_or_none(void)
{
    for (int round = 0; round < 20000; round++) {
        size_t bytes = g_test_rand_int_range(0, 40);
        g_autofree uint8_t *table = g_malloc(bytes);
        for (size_t i = 0; i < bytes; i++)
            table[i] = g_test_rand_bit() ? 0xff : g_test_rand_int();
        int64_t offset = round % 10 ? g_test_rand_int_range(-4, 400) : INT64_MAX;
        for (unsigned minor = 9; minor <= 11; minor++)
            g_assert_cmpuint(bc_python_line_at(minor, table, bytes, g_test_rand_int(), offset), <=,
                             INT32_MAX);
    }
}

int main(int argc, char **argv)
{
    pythons_init(&argc, &argv);
    pythons_add_tests("/line-table/agrees-with-python", PYTHONS_THAT_RUN, lines_agree_with_python);
    g_test_add_func("/line-table/older-encodings", older_encodings_are_read);
    g_test_add_func("/line-table/garbage", garbage_gives_a_possible_line_or_none);
    return g_test_run();
}
