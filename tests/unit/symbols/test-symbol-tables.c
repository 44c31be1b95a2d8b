#include "tests/unit/symbols/fixture.h"

#include <dlfcn.h>
#include <gelf.h>
#include <link.h>
#include <sys/auxv.h>

static bool is_listed(const GArray *symbols, uint64_t start, const char *name)
{
    for (guint i = 0; i < symbols->len; i++) {
        const FixtureSymbol *symbol = &g_array_index(symbols, FixtureSymbol, i);
        if (symbol->start == start && symbol->name == name)
            return true;
    }
    return false;
}

/* Each function's first and last byte have its name, or that of an alias. */
static void assert_names_all(BcBinary *binary, const char *name, const char *nm_option)
{
    g_autoptr(GArray) symbols = fixture_symbols(name, nm_option);
    for (guint i = 0; i < symbols->len; i++) {
        FixtureSymbol function = g_array_index(symbols, FixtureSymbol, i);
        if (function.bytes == 0)
            continue;
        g_assert_true(is_listed(symbols, function.start, fixture_name_at(binary, function.start)));

        BcSymbol last;
        g_assert_true(bc_binary_lookup(binary, function.start + function.bytes - 1, &last));
        g_assert_cmphex(last.function_start, >=, function.start); /* functions may nest */
        g_assert_true(
            is_listed(symbols, last.function_start, g_intern_string(last.lines[0].function)));
    }
}

static void test_agrees_with_nm(const void *name)
{
    g_autoptr(BcBinary) binary = fixture_open(name);
    assert_names_all(binary, name, "--demangle");
    g_assert_cmpstr(bc_binary_build_id(binary), ==, fixture_build_id(name));
}

static void test_a_stripped_library_keeps_its_exports(void)
{
    g_autoptr(BcBinary) binary = fixture_open(fixture_copy("calls.so.stripped", "alone"));
    assert_names_all(binary, "calls.so", "--dynamic");
}

static void test_section_headers_are_not_needed(void)
{
    size_t bytes;
    g_autofree Elf64_Ehdr *header =
        g_bytes_unref_to_data(fixture_read("calls.so.stripped"), &bytes);
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    g_autoptr(BcBinary) binary = fixture_open(fixture_write("bare", header, bytes));
    g_assert_cmpstr(bc_binary_build_id(binary), ==, fixture_build_id("calls.so"));
    fixture_assert_same_answers(binary, fixture_copy("calls.so.stripped", "alone"));
}

static void test_mini_debug_info_names_private_functions(void)
{
    g_autoptr(BcBinary) binary = fixture_open("calls.mini");
    assert_names_all(binary, "calls", "--demangle");
}

static void test_an_unnamed_function_has_its_start(const void *name)
{
    g_autofree char *stripped = g_strconcat(name, ".stripped", NULL);
    g_autoptr(BcBinary) binary = fixture_open(fixture_copy(stripped, "alone"));
    FixtureSymbol function = fixture_symbol(name, "private_work");
    for (uint64_t at = function.start; at < function.start + function.bytes; at++) {
        BcSymbol symbol;
        g_assert_true(bc_binary_lookup(binary, at, &symbol));
        g_assert_null(symbol.lines[0].function);
        g_assert_cmphex(symbol.function_start, ==, function.start);
    }
}

static void test_labels_reach_only_so_far(const void *name)
{
    /* See labels.S. */
    static const char *const steps[] = {
        "sized",     "(nothing)", "framed", "(nothing)", "bare",
        "next_bare", "(unnamed)", "last",   "(nothing)",
    };
    g_autoptr(BcBinary) binary = fixture_open(name);
    uint64_t start = fixture_section(name, ".text").start;
    for (uint64_t at = 0; at < 16 * G_N_ELEMENTS(steps); at++)
        g_assert_cmpstr(fixture_name_at(binary, start + at), ==, steps[at / 16]);
}

static void test_prefers_the_public_alias(void)
{
    g_autoptr(BcBinary) binary = fixture_open("calls");
    g_assert_cmpstr(fixture_name_at(binary, fixture_symbol("calls", "__impl_store").start), ==,
                    "store");
}

/* With libc6-dbg installed this reads the debug file's .symtab, and otherwise .dynsym. */
static void test_names_libc_as_people_do(void)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    struct link_map *map;
    g_assert_cmpint(dlinfo(libc, RTLD_DI_LINKMAP, &map), ==, 0);
    g_autoptr(BcBinary) binary = fixture_open(map->l_name);
    g_assert_false(bc_binary_is_program(binary));

    const char *const names[] = {"write", "read",  "malloc", "free",
                                 "open",  "fopen", "raise",  "pthread_mutex_lock"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        uint64_t address = (uintptr_t)dlsym(libc, names[i]) - map->l_addr;
        g_assert_cmpstr(fixture_name_at(binary, address), ==, names[i]);
    }
    dlclose(libc);
}

static void test_overloads_differ(void)
{
    g_autoptr(BcBinary) binary = fixture_open("shapes");
    const char *const names[] = {"geometry::scale(int)", "geometry::scale(double)"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_cmpstr(fixture_name_at(binary, fixture_symbol("shapes", names[i]).start), ==,
                        names[i]);
}

static void test_names_the_vdso(void)
{
    const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!image) {
        g_test_skip("this kernel maps no vDSO");
        return;
    }
    size_t bytes = image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr);
    g_autoptr(BcBinary) binary = bc_binary_new_from_memory(image, bytes, NULL);
    assert_names_all(binary, fixture_write("vdso.so", image, bytes), "--dynamic");
}

static void test_a_vdso_function_takes_the_name_that_jumps_to_it(const void *name)
{
    g_autofree char *stripped = g_strdup_printf("stubs-%s-stripped.so", (const char *)name);
    g_autofree char *whole = g_strdup_printf("stubs-%s.so", (const char *)name);
    g_autoptr(GBytes) image = fixture_read(stripped);
    g_autoptr(BcBinary) binary =
        bc_binary_new_from_memory(g_bytes_get_data(image, NULL), g_bytes_get_size(image), NULL);
    g_assert_cmpstr(fixture_name_at(binary, fixture_symbol(whole, "read_clock").start + 4), ==,
                    "get_time");
    g_assert_cmpstr(fixture_name_at(binary, fixture_symbol(whole, "plain_copy").start), ==,
                    "(unnamed)");
}

static void test_knows_a_programs_layout(const void *name)
{
    g_autoptr(BcBinary) binary = fixture_open(name);
    g_assert_true(bc_binary_is_program(binary));
    g_assert_cmphex(bc_binary_entry_point(binary), ==, fixture_symbol(name, "_start").start);

    /* "LOAD OFFSET ADDRESS ... R E", mapped from the page before. */
    g_auto(GStrv) lines = fixture_run("readelf", "-lW", fixture_path(name), NULL);
    char **line = lines;
    while (!strstr(*line, "LOAD") || !strstr(*line, " R E "))
        line++;
    char *rest;
    uint64_t offset = g_ascii_strtoull(strstr(*line, "0x"), &rest, 16);
    uint64_t address;
    g_assert_true(bc_binary_address_of_mapping(binary, offset / 4096 * 4096, &address));
    g_assert_cmphex(address, ==, g_ascii_strtoull(rest, NULL, 16) / 4096 * 4096);
    g_assert_false(bc_binary_address_of_mapping(binary, 1 << 30, &address));
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    fixture_add_tests("/symbol-tables/agrees-with-nm", test_agrees_with_nm, "calls", "calls-no-id",
                      "calls-no-pie", "calls-static", "calls-static-pie", "calls-clang", "calls.so",
                      "shapes", "shapes-clang", "stubs-arm.so", NULL);
    fixture_add_tests("/symbol-tables/an-unnamed-function-has-its-start",
                      test_an_unnamed_function_has_its_start, "calls", "calls.so", "calls-static",
                      NULL);
    fixture_add_tests("/symbol-tables/labels-reach-only-so-far", test_labels_reach_only_so_far,
                      "labels-x86.so", "labels-arm.so", NULL);
    fixture_add_tests("/symbol-tables/a-vdso-function-takes-the-name-that-jumps-to-it",
                      test_a_vdso_function_takes_the_name_that_jumps_to_it, "x86", "arm", NULL);
    fixture_add_tests("/symbol-tables/knows-a-programs-layout", test_knows_a_programs_layout,
                      "calls", "calls-no-pie", "calls-static", "calls-static-pie", "calls-clang",
                      NULL);
    g_test_add_func("/symbol-tables/a-stripped-library-keeps-its-exports",
                    test_a_stripped_library_keeps_its_exports);
    g_test_add_func("/symbol-tables/section-headers-are-not-needed",
                    test_section_headers_are_not_needed);
    g_test_add_func("/symbol-tables/mini-debug-info-names-private-functions",
                    test_mini_debug_info_names_private_functions);
    g_test_add_func("/symbol-tables/prefers-the-public-alias", test_prefers_the_public_alias);
    g_test_add_func("/symbol-tables/names-libc-as-people-do", test_names_libc_as_people_do);
    g_test_add_func("/symbol-tables/overloads-differ", test_overloads_differ);
    g_test_add_func("/symbol-tables/names-the-vdso", test_names_the_vdso);
    return g_test_run();
}
