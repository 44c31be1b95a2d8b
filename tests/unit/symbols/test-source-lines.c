#include "tests/unit/symbols/fixture.h"

#include <inttypes.h>

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static char **symbolize_text(const char *name, const char *program)
{
    FixtureSymbol text = fixture_section(name, ".text");
    g_autoptr(GString) addresses = g_string_new(NULL);
    for (uint64_t at = text.start; at < text.start + text.bytes; at++)
        g_string_append_printf(addresses, "0x%" PRIx64 "\n", at);
    g_autofree char *list =
        g_strconcat("@", fixture_write("addresses", addresses->str, addresses->len), NULL);
    return fixture_run(program, "-afiC", "-e", fixture_path(name), list, NULL);
}

/* `theirs` has a function and a "FILE:LINE" for each frame, innermost first. */
static void assert_same_frames(const BcSymbol *ours, char **theirs, size_t n_frames)
{
    g_assert_cmpuint(ours->n_lines, ==, n_frames);
    for (size_t i = 0; i < n_frames; i++) {
        const BcSourceLine *line = &ours->lines[n_frames - 1 - i];
        const char *function = theirs[2 * i];
        char *place = theirs[2 * i + 1];
        char *colon = strrchr(place, ':');
        g_assert_cmpuint(line->line, ==, g_ascii_strtoull(colon + 1, NULL, 10));
        *colon = '\0';
        if (line->line != 0)
            g_assert_cmpstr(base_name(line->file), ==, base_name(place));
        /* Without a linkage name, they leave a function unqualified. */
        if (i + 1 < n_frames && !strchr(function, '(') && !g_str_has_prefix(function, "_Z"))
            g_assert_true(g_str_has_suffix(line->function, function));
    }
}

static void assert_agrees(const char *name, const char *program)
{
    g_autoptr(BcBinary) binary = fixture_open(name);
    g_auto(GStrv) output = symbolize_text(name, program);
    int n_inlined = 0;
    for (char **line = output; *line;) {
        uint64_t address = g_ascii_strtoull(*line++, NULL, 16);
        char **frames = line;
        while (*line && !g_str_has_prefix(*line, "0x"))
            line++;
        BcSymbol symbol;
        if (!bc_binary_lookup(binary, address, &symbol))
            continue; /* padding */
        assert_same_frames(&symbol, frames, (line - frames) / 2);
        n_inlined += symbol.n_lines > 1;
    }
    g_assert_cmpint(n_inlined, >, 20);
    g_assert_null(bc_binary_gap(binary));
}

static void test_agrees_with_addr2line(const void *name)
{
    assert_agrees(name, "addr2line");
}

/* binutils 2.40 misses some inlined calls in clang's DWARF 5, and cannot read .zdebug_rnglists. */
static void test_agrees_with_llvm(const void *name)
{
    assert_agrees(name, "llvm-addr2line");
}

static uint32_t marked_line(const char *function)
{
    g_autofree char *mark = g_strdup_printf("line of %s ", function);
    g_auto(GStrv) lines = fixture_run("grep", "-n", mark, fixture_source_path("calls.c"), NULL);
    return (uint32_t)g_ascii_strtoull(lines[0], NULL, 10);
}

static void test_the_function_comes_first_with_the_line_of_its_call(const void *name)
{
    g_autoptr(BcBinary) binary = fixture_open(name);
    FixtureSymbol outer = fixture_symbol(name, "outer");
    uint32_t innermost_line = marked_line("innermost");
    BcSymbol symbol;
    uint64_t at = outer.start;
    while (!bc_binary_lookup(binary, at++, &symbol) || symbol.n_lines != 3 ||
           symbol.lines[2].line != innermost_line)
        g_assert_cmphex(at, <, outer.start + outer.bytes);

    const char *const functions[] = {"outer", "middle", "innermost"};
    for (size_t i = 0; i < 3; i++) {
        g_assert_cmpstr(symbol.lines[i].function, ==, functions[i]);
        g_assert_cmpuint(symbol.lines[i].line, ==, marked_line(functions[i]));
        g_assert_cmpstr(symbol.lines[i].file, ==, fixture_source_path("calls.c"));
    }
    g_assert_cmphex(symbol.function_start, ==, outer.start);
}

static bool inlines(const char *name, const char *caller, const char *pattern)
{
    g_autoptr(BcBinary) binary = fixture_open(name);
    FixtureSymbol function = fixture_symbol(name, caller);
    for (uint64_t at = function.start; at < function.start + function.bytes; at++) {
        BcSymbol symbol;
        if (bc_binary_lookup(binary, at, &symbol) && symbol.n_lines > 1 &&
            g_pattern_match_simple(pattern, symbol.lines[1].function))
            return true;
    }
    return false;
}

static void test_inlined_cxx_names_are_qualified(const void *name)
{
    g_assert_true(inlines(name, "geometry::scale(int)", "geometry::Square::grow(int)"));
    g_assert_true(inlines(name, "geometry::scale(double)",
                          "geometry::(anonymous namespace)::Ruler::measure*"));
    g_assert_true(
        inlines(name, "geometry::scale(double)", "geometry::scale(double)::*::operator()*"));
}

static void test_discarded_code_lends_nothing(void)
{
    g_autoptr(BcBinary) binary = fixture_open("calls-gc");
    FixtureSymbol store = fixture_symbol("calls-gc", "store");
    g_assert_cmphex(store.start, <, fixture_symbol("calls", "unused").bytes);
    uint32_t innermost_line = marked_line("innermost");
    for (uint64_t at = store.start; at < store.start + store.bytes; at++) {
        BcSymbol symbol;
        g_assert_true(bc_binary_lookup(binary, at, &symbol));
        g_assert_cmpuint(symbol.n_lines, ==, 1);
        g_assert_cmpuint(symbol.lines[0].line, !=, innermost_line);
    }
}

static void test_dwarf_names_what_symbols_do_not(void)
{
    const char *path = fixture_scratch("no-symbol");
    g_strfreev(fixture_run("objcopy", "-N", "outer", fixture_path("calls"), path, NULL));
    g_autoptr(BcBinary) binary = fixture_open(path);
    fixture_assert_same_answers(binary, "calls");
}

static void test_too_much_dwarf_leaves_names_and_says_so(void)
{
    g_autoptr(BcBinary) binary = fixture_open("calls-zlib");
    bc_binary_limit_dwarf(binary, fixture_section("calls", ".debug_info").bytes - 1);
    BcSymbol symbol;
    g_assert_true(bc_binary_lookup(binary, fixture_symbol("calls-zlib", "outer").start, &symbol));
    g_assert_cmpstr(symbol.lines[0].function, ==, "outer");
    g_assert_null(symbol.lines[0].file);
    g_assert_nonnull(strstr(bc_binary_gap(binary), "--symbols"));

    bc_binary_drop_names(binary);
    bc_binary_limit_dwarf(binary, UINT64_MAX);
    fixture_assert_same_answers(binary, "calls");
}

static void test_split_dwarf_gives_lines_and_says_what_is_missing(void)
{
    g_autoptr(BcBinary) binary = fixture_open("calls-dwo");
    BcSymbol symbol;
    g_assert_true(bc_binary_lookup(binary, fixture_symbol("calls-dwo", "store").start, &symbol));
    g_assert_cmpstr(symbol.lines[0].file, ==, fixture_source_path("calls.c"));
    g_assert_nonnull(strstr(bc_binary_gap(binary), ".dwo"));
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    fixture_add_tests("/source-lines/agrees-with-addr2line", test_agrees_with_addr2line, "calls",
                      "calls-no-pie", "calls-dwarf4", "calls-zlib", "calls-clang-dwarf4",
                      "calls.so", NULL);
    fixture_add_tests("/source-lines/agrees-with-llvm", test_agrees_with_llvm, "calls-clang",
                      "calls-zdebug", "calls-lto", "shapes", "shapes-clang", NULL);
    fixture_add_tests("/source-lines/the-function-comes-first-with-the-line-of-its-call",
                      test_the_function_comes_first_with_the_line_of_its_call, "calls",
                      "calls-dwarf4", "calls-static", "calls-lto", "calls-clang",
                      "calls-clang-dwarf4", NULL);
    fixture_add_tests("/source-lines/inlined-c++-names-are-qualified",
                      test_inlined_cxx_names_are_qualified, "shapes", "shapes-clang", NULL);
    g_test_add_func("/source-lines/discarded-code-lends-nothing",
                    test_discarded_code_lends_nothing);
    g_test_add_func("/source-lines/dwarf-names-what-symbols-do-not",
                    test_dwarf_names_what_symbols_do_not);
    g_test_add_func("/source-lines/too-much-dwarf-leaves-names-and-says-so",
                    test_too_much_dwarf_leaves_names_and_says_so);
    g_test_add_func("/source-lines/split-dwarf-gives-lines-and-says-what-is-missing",
                    test_split_dwarf_gives_lines_and_says_what_is_missing);
    return g_test_run();
}
