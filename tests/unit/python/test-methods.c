/* Names from method tables, against the running interpreter's own. */
#include "common/symbols/function-extents.h"
#include "common/symbols/python-methods.h"
#include "tests/unit/python/pythons.h"
#include "tests/unit/python/stand-in.h"

static void names_agree_with_python(const void *data)
{
    const Python *python = data;
    g_autoptr(BcBinary) binary = fixture_open(python->file);
    g_autoptr(BcRangeIndex) extents = bc_function_extents_load(bc_binary_file(binary));
    g_autoptr(BcPythonMethods) methods = bc_python_methods_load(bc_binary_file(binary), extents);
    g_assert_nonnull(methods);

    g_auto(GStrv) lines =
        fixture_run(python->command, "-BI", BC_SOURCE_ROOT "/tests/unit/python/method-addresses.py",
                    python->file, NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; *line; line++) {
        char *rest;
        const char *name = bc_python_methods_name(methods, g_ascii_strtoull(*line, &rest, 16));
        if (!name)
            continue;
        g_assert_cmpstr(name, ==, rest + 1);
        g_hash_table_add(named, rest + 1);
    }
    g_assert_true(g_hash_table_contains(named, "sorted"));
    g_assert_true(g_hash_table_contains(named, "sort"));
    g_assert_cmpuint(g_hash_table_size(named), >, 400);
}

static void assert_only_unshared_are_named(const char *file)
{
    static const char *const names[][2] = {
        {"builtin_sorted", "sorted"}, {"twice_listed", "copy"},  {"twice_named", "(unnamed)"},
        {"also_a_slot", "(unnamed)"}, {"a_getter", "(unnamed)"}, {"take_gil", "(unnamed)"},
    };
    g_autoptr(BcBinary) binary = fixture_open(stripped_copy(file));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_cmpstr(fixture_name_at(binary, fixture_symbol(file, names[i][0]).start + 1), ==,
                        names[i][1]);
}

static void stripped_functions_are_named(const void *machine)
{
    assert_only_unshared_are_named(stand_in_build(machine, STAND_IN_3_9));
    assert_only_unshared_are_named(
        stand_in_build(machine, STAND_IN_3_9 " -Wl,--pack-dyn-relocs=relr"));
}

static void tables_outside_python_are_ignored(void)
{
    const char *file = stand_in_build("x86_64", STAND_IN_3_9 " -DPyModule_Create2=add_commands");
    g_autoptr(BcBinary) binary = fixture_open(stripped_copy(file));
    g_assert_cmpstr(fixture_name_at(binary, fixture_symbol(file, "builtin_sorted").start), ==,
                    "(unnamed)");
}

int main(int argc, char **argv)
{
    pythons_init(&argc, &argv);
    pythons_add_tests("/methods/agree-with-python", PYTHONS_THAT_RUN, names_agree_with_python);
    fixture_add_tests("/methods/stripped", stripped_functions_are_named, "x86_64", "aarch64", NULL);
    g_test_add_func("/methods/outside-python", tables_outside_python_are_ignored);
    return g_test_run();
}
