/* Command-line options, in each of their spellings. */
#include "target/cli/options.h"

/* Returns the values and operands as text, or "error". */
static char *parse(const char *line, bool stops_at_operand)
{
    bool force = false;
    const char *output = "";
    int64_t top = 0, delay_ns = 0;
    int format = 0;
    g_autoptr(GPtrArray) pids = NULL;
    const BcOption options[] = {
        {"force", 'f', BC_OPTION_BOOLEAN, &force},
        {"output", 'o', BC_OPTION_TEXT, &output, "FILE"},
        {"top", 0, BC_OPTION_NUMBER, &top, "N"},
        {"delay", 'y', BC_OPTION_DURATION, &delay_ns, "S"},
        {"format", 0, BC_OPTION_CHOICE, &format, "text|json"},
        {"pid", 0, BC_OPTION_LIST, &pids, "PID"},
        {0},
    };
    const BcSyntax syntax = {"test", "", "", options, stops_at_operand};
    g_auto(GStrv) args = g_strsplit(line, " ", -1);
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    if (bc_options_parse(&syntax, args, operands) != BC_PARSED_OK)
        return g_strdup("error");
    g_ptr_array_add(operands, NULL);
    g_autofree char *rest = g_strjoinv(" ", (char **)operands->pdata);
    return g_strdup_printf("%d,%s,%d,%d,%d,%u,%s", force, output, (int)top, (int)delay_ns, format,
                           pids ? pids->len : 0, rest);
}

static void check(const char *line, bool stops_at_operand, const char *expected)
{
    g_autofree char *found = parse(line, stops_at_operand);
    g_assert_cmpstr(found, ==, expected);
}

static void test_spellings(void)
{
    check("-o a --top 3 -y 2us", false, "0,a,3,2000,0,0,");
    check("-oa --top=3 --format JSON", false, "0,a,3,0,1,0,");
    check("-o=a --pid 1 --pid=2", false, "0,a,0,0,0,2,");
    check("--output - -", false, "0,-,0,0,0,0,-");
}

static void test_booleans(void)
{
    check("-f file", false, "1,,0,0,0,0,file");
    check("-f true file", false, "1,,0,0,0,0,file");
    check("-f false", false, "0,,0,0,0,0,");
    check("--force=true", false, "1,,0,0,0,0,");
}

static void test_operands(void)
{
    check("ls -f", false, "1,,0,0,0,0,ls");
    check("ls -f", true, "0,,0,0,0,0,ls -f");
    check("-f -- true -o", false, "1,,0,0,0,0,true -o");
}

static void test_mistakes(void)
{
    static const char *const lines[] = {"--forced", "-z",      "-o",           "--top -1",
                                        "--top x",  "-y soon", "--format csv", "--force=maybe"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        check(lines[i], false, "error");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/options/values-may-be-attached-or-follow", test_spellings);
    g_test_add_func("/options/a-boolean-takes-only-true-or-false", test_booleans);
    g_test_add_func("/options/a-command-keeps-its-own-options", test_operands);
    g_test_add_func("/options/mistakes-are-refused", test_mistakes);
    return g_test_run();
}
