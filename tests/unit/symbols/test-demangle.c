#include "common/symbols/demangle.h"
#include "tests/unit/symbols/fixture.h"

static void assert_reads(const char *mangled, const char *expected)
{
    g_autoptr(GString) text = g_string_new("kept ");
    g_assert_cmpint(bc_demangle_append(text, mangled), ==, !g_str_equal(mangled, expected));
    g_assert_cmpstr(text->str + strlen("kept "), ==, expected);
}

static void test_agrees_with_cxxfilt(void)
{
    g_autoptr(GArray) symbols = fixture_symbols("shapes", "--no-demangle");
    for (guint i = 0; i < symbols->len; i++) {
        const char *mangled = g_array_index(symbols, FixtureSymbol, i).name;
        g_auto(GStrv) lines = fixture_run("c++filt", "--no-verbose", mangled, NULL);
        assert_reads(mangled, lines[0]);
    }
}

static void test_rust_loses_its_hashes(void)
{
    assert_reads("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_reads("_ZN4core3fmt5write17h0123456789abcdefE.llvm.1234567", "core::fmt::write");
    assert_reads("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
                 "core::ptr::drop_in_place<u8>");
    assert_reads("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
    assert_reads("_RNvNtCs1234_7mycrate3foo3bar.llvm.42", "mycrate::foo::bar");
    assert_reads("_RINvNtC3std3mem8align_ofjE", "std::mem::align_of::<usize>");
    assert_reads("_RNCNvC3app4main0", "app::main::{closure#0}");
}

static void test_other_names_stay(void)
{
    const char *const names[] = {"main", "i", "_", "_Z", "_R", "_start", "_ZN3foo", "_Read", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_reads(names[i], names[i]);
}

static void test_long_names_are_demangled(void)
{
    g_autoptr(GString) mangled = g_string_new("_ZN");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < 200; i++) {
        g_string_append(mangled, "9enclosing");
        g_string_append(expected, "enclosing::");
    }
    assert_reads(g_string_append(mangled, "1fEv")->str, g_string_append(expected, "f()")->str);
}

static void test_a_name_that_explodes_stays(void)
{
    /* Each parameter is a template of the one before, twice. */
    g_autoptr(GString) mangled = g_string_new("_Z1f1AIiiES_IS0_S0_E");
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        g_string_append_printf(mangled, "S_IS%c_S%c_E", *digit, *digit);
    assert_reads(mangled->str, mangled->str);

    g_autofree char *pointers = g_strnfill(8000, 'P');
    g_autofree char *deep = g_strdup_printf("_Z1f%si", pointers);
    assert_reads(deep, deep);
}

static void test_endless_rust_lifetimes_do_not_hang(void)
{
    assert_reads("_RNvMINtC1a1bFGzzzzzzzzz_EuEu1f", "_RNvMINtC1a1bFGzzzzzzzzz_EuEu1f");
    assert_reads("_RNvCsFGzzzzzzzzz_3net10DGram_send", "net::DGram_send");
    assert_reads("_RINvC1a1fFG_RL0_hEuE", "a::f::<for<'a> fn(&'a u8)>");
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    g_test_add_func("/demangle/agrees-with-c++filt", test_agrees_with_cxxfilt);
    g_test_add_func("/demangle/rust-loses-its-hashes", test_rust_loses_its_hashes);
    g_test_add_func("/demangle/other-names-stay", test_other_names_stay);
    g_test_add_func("/demangle/long-names-are-demangled", test_long_names_are_demangled);
    g_test_add_func("/demangle/a-name-that-explodes-stays", test_a_name_that_explodes_stays);
    g_test_add_func("/demangle/endless-rust-lifetimes-do-not-hang",
                    test_endless_rust_lifetimes_do_not_hang);
    return g_test_run();
}
