#include "tests/unit/symbols/fixture.h"

static void assert_stub(BcBinary *binary, uint64_t start, uint64_t bytes, const char *name)
{
    for (uint64_t at = start; at < start + bytes; at++) {
        BcSymbol symbol;
        g_assert_true(bc_binary_lookup(binary, at, &symbol));
        g_assert_cmpstr(symbol.lines[0].function, ==, name);
        g_assert_cmphex(symbol.function_start, ==, start);
    }
}

static void test_agrees_with_objdump(const void *name)
{
    g_autoptr(BcBinary) binary = fixture_open(name);
    g_auto(GStrv) lines = fixture_run("objdump", "-dC", "-j.plt", "-j.plt.sec", "-j.plt.got",
                                      fixture_path(name), NULL);
    int n_stubs = 0;
    for (char **line = lines; *line; line++) {
        if (!g_str_has_suffix(*line, "@plt>:") || strstr(*line, "*ABS*"))
            continue;
        (*line)[strlen(*line) - strlen(">:")] = '\0';
        assert_stub(binary, g_ascii_strtoull(*line, NULL, 16), 8, strchr(*line, '<') + 1);
        n_stubs++;
    }
    g_assert_cmpint(n_stubs, >=, 3);
}

/* binutils reads only its own machine's code. lld's layout is known: a header, then 16 bytes for
 * each import in the order of the relocations. */
static void test_follows_the_order_of_relocations(const void *name)
{
    g_autoptr(BcBinary) binary = fixture_open(name);
    FixtureSymbol plt = fixture_section(name, ".plt");
    FixtureSymbol second = fixture_section(name, ".plt.sec");
    uint64_t header_bytes = strstr(name, "arm") ? 32 : 16;
    uint64_t stub_bytes = (plt.bytes - header_bytes) / 3;
    g_assert_false(g_str_has_suffix(fixture_name_at(binary, plt.start + 8), "@plt"));

    g_auto(GStrv) lines = fixture_run("readelf", "-rWC", fixture_path(name), NULL);
    uint64_t n_stubs = 0;
    for (char **line = lines; *line; line++) {
        if (!strstr(*line, "JUMP_SLOT"))
            continue;
        *strstr(*line, " + 0") = '\0';
        g_autofree char *stub = g_strconcat(strrchr(*line, ' ') + 1, "@plt", NULL);
        assert_stub(binary, plt.start + header_bytes + n_stubs * stub_bytes, stub_bytes, stub);
        if (second.bytes > 0)
            assert_stub(binary, second.start + n_stubs * 16, 16, stub);
        n_stubs++;
    }
    g_assert_cmpuint(n_stubs, ==, 3);
}

static bool has_stub(const char *name, const char *section_name, const char *stub)
{
    g_autoptr(BcBinary) binary = fixture_open(name);
    FixtureSymbol section = fixture_section(name, section_name);
    for (uint64_t at = section.start; at < section.start + section.bytes; at++) {
        if (g_str_equal(fixture_name_at(binary, at), stub))
            return true;
    }
    return false;
}

static void test_indirect_functions_have_their_own_name(void)
{
    g_assert_true(has_stub("stubs.so", ".plt", "fast_copy@plt"));
    g_assert_true(has_stub("stubs-x86.so", ".iplt", "fast_copy@plt"));
    g_assert_true(has_stub("stubs-arm.so", ".iplt", "fast_copy@plt"));
    g_assert_true(has_stub("calls-static", ".plt", "strlen@plt"));
    g_assert_true(has_stub("stubs-arm-stripped.so", ".iplt", "(unnamed)"));
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    fixture_add_tests("/plt/agrees-with-objdump", test_agrees_with_objdump, "calls", "calls-no-pie",
                      "calls-now", "calls-clang", "calls.stripped", "calls.so", "shapes", NULL);
#ifdef __x86_64__
    fixture_add_tests("/plt/agrees-with-objdump", test_agrees_with_objdump, "calls-ibt", NULL);
#endif
    fixture_add_tests("/plt/follows-the-order-of-relocations",
                      test_follows_the_order_of_relocations, "stubs-x86.so", "stubs-x86-ibt.so",
                      "stubs-arm.so", "stubs-arm-bti.so", NULL);
    g_test_add_func("/plt/indirect-functions-have-their-own-name",
                    test_indirect_functions_have_their_own_name);
    return g_test_run();
}
