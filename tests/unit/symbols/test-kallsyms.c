#include "common/symbols/kallsyms.h"
#include "tests/unit/symbols/fixture.h"

#define TEXT UINT64_C(0xffffffff81000000)
#define MODULES UINT64_C(0xffffffffc0000000)

/* As in /proc, modules come last and out of order. */
static const char listing[] = "0000000000000000 A fixed_percpu_data\n"
                              "0000000000001000 A cpu_debug_store\n"
                              "ffffffff81000000 T _stext\n"
                              "ffffffff81000000 T startup_64\n"
                              "ffffffff81000000 T _text\n"
                              "ffffffff810000f0 T __pfx_vfs_read\n"
                              "ffffffff81000100 T vfs_read\n"
                              "ffffffff810001f0 t __cfi___schedule\n"
                              "ffffffff81000200 T __sched_text_start\n"
                              "ffffffff81000200 t __schedule\n"
                              "ffffffff81000300 T __ia32_sys_getpid\n"
                              "ffffffff81000300 T __x64_sys_getpid\n"
                              "ffffffff81000400 W arch_cpu_idle\n"
                              "ffffffff81000500 T _RNvCs12_6kernel5print\n"
                              "not a line\n"
                              "ffffffff81000600 T _etext\n"
                              "ffffffff81001000 D jiffies\n"
                              "ffffffffc0000100 t ext4_write\t[ext4]\n"
                              "ffffffffc0000000 t ext4_read\t[ext4]\n"
                              "ffffffffc0100000 t xfs_read\t[xfs]\n"
                              "ffffffffc0100100 d xfs_table\t[xfs]\n"
                              "ffffffffc0200000 t bpf_prog_12ab_filter\t[bpf]";

static BcKallsyms *load(void)
{
    BcKallsyms *kallsyms = bc_kallsyms_load(fixture_write("k", listing, strlen(listing)), NULL);
    g_assert_nonnull(kallsyms);
    return kallsyms;
}

static void assert_named(BcKallsyms *kallsyms, uint64_t start, uint64_t into, const char *name,
                         const char *owner)
{
    BcSymbol symbol;
    g_assert_true(bc_kallsyms_lookup(kallsyms, start + into, &symbol));
    g_assert_cmpstr(symbol.lines[0].function, ==, name);
    g_assert_cmpstr(symbol.owner, ==, owner);
    g_assert_cmphex(symbol.function_start, ==, start);
}

static void assert_unnamed(BcKallsyms *kallsyms, uint64_t address)
{
    BcSymbol symbol;
    g_assert_false(bc_kallsyms_lookup(kallsyms, address, &symbol));
}

static void test_names_code_and_its_owner(void)
{
    g_autoptr(BcKallsyms) kallsyms = load();
    assert_named(kallsyms, TEXT + 0x100, 0, "vfs_read", NULL);
    assert_named(kallsyms, TEXT + 0x100, 0xef, "vfs_read", NULL);
    assert_named(kallsyms, TEXT + 0x400, 1, "arch_cpu_idle", NULL);
    assert_named(kallsyms, TEXT + 0x500, 0xff, "kernel::print", NULL);
    assert_named(kallsyms, MODULES, 0xff, "ext4_read", "ext4");
    assert_named(kallsyms, MODULES + 0x100, 0x200, "ext4_write", "ext4");
    assert_named(kallsyms, MODULES + 0x100000, 4, "xfs_read", "xfs");
    assert_named(kallsyms, MODULES + 0x200000, 4, "bpf_prog_12ab_filter", "bpf");
    g_assert_cmphex(bc_kallsyms_text_start(fixture_scratch("k")), ==, TEXT);
}

static void test_prefers_functions_to_marks(void)
{
    g_autoptr(BcKallsyms) kallsyms = load();
    assert_named(kallsyms, TEXT, 0, "startup_64", NULL);
    assert_named(kallsyms, TEXT + 0x200, 0, "__schedule", NULL);
    assert_named(kallsyms, TEXT + 0x300, 0, "__x64_sys_getpid", NULL);
}

static void test_gaps_have_no_name(void)
{
    g_autoptr(BcKallsyms) kallsyms = load();
    const uint64_t gaps[] = {
        0,
        0x1000,
        TEXT - 1,
        TEXT + 0xf0,
        TEXT + 0x1f8,
        TEXT + 0x600,
        TEXT + 0x1000,
        MODULES + 0x10000,
        MODULES + 0x100100,
        MODULES + 0x210000,
        UINT64_MAX,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        assert_unnamed(kallsyms, gaps[i]);
}

static void test_follows_code_that_comes_and_goes(void)
{
    g_autoptr(BcKallsyms) kallsyms = load();
    uint64_t old = MODULES + 0x200000;
    bc_kallsyms_add(kallsyms, old + 0x100, 0x40, "bpf_prog_new", "bpf");
    assert_named(kallsyms, old, 0xff, "bpf_prog_12ab_filter", "bpf");
    assert_named(kallsyms, old + 0x100, 0x3f, "bpf_prog_new", "bpf");
    assert_unnamed(kallsyms, old + 0x140);

    bc_kallsyms_add(kallsyms, old + 0x120, 0x40, "bpf_prog_newer", "bpf");
    assert_unnamed(kallsyms, old + 0x100);
    assert_named(kallsyms, old + 0x120, 0, "bpf_prog_newer", "bpf");

    bc_kallsyms_remove(kallsyms, old + 0x120);
    bc_kallsyms_remove(kallsyms, old);
    assert_unnamed(kallsyms, old + 0x120);
    assert_unnamed(kallsyms, old);
}

static void test_hidden_addresses_say_what_to_do(void)
{
    const char hidden[] = "0000000000000000 A fixed_percpu_data\n0000000000000000 T _stext\n";
    const char *path = fixture_write("k", hidden, strlen(hidden));
    g_autoptr(GError) error = NULL;
    g_assert_null(bc_kallsyms_load(path, &error));
    g_assert_error(error, BC_ERROR, BC_ERROR_PERMISSION);
    g_assert_nonnull(strstr(error->message, "hides their addresses"));
    g_assert_cmphex(bc_kallsyms_text_start(path), ==, 0);
}

static void test_a_missing_or_empty_file_is_an_error(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(bc_kallsyms_load(fixture_scratch("none"), &error));
    g_assert_error(error, BC_ERROR, BC_ERROR_NOT_FOUND);
    g_clear_error(&error);
    g_assert_null(bc_kallsyms_load(fixture_write("k", "", 0), &error));
    g_assert_error(error, BC_ERROR, BC_ERROR_EMPTY);
}

static void test_reads_the_running_kernel(void)
{
    if (bc_kallsyms_text_start("/proc/kallsyms") == 0) {
        g_test_skip("this user may not see kernel addresses");
        return;
    }
    g_auto(GStrv) lines = fixture_run("grep", " T vfs_read$", "/proc/kallsyms", NULL);
    g_autoptr(BcKallsyms) kallsyms = bc_kallsyms_load("/proc/kallsyms", NULL);
    assert_named(kallsyms, g_ascii_strtoull(lines[0], NULL, 16), 8, "vfs_read", NULL);
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    g_test_add_func("/kallsyms/names-code-and-its-owner", test_names_code_and_its_owner);
    g_test_add_func("/kallsyms/prefers-functions-to-marks", test_prefers_functions_to_marks);
    g_test_add_func("/kallsyms/gaps-have-no-name", test_gaps_have_no_name);
    g_test_add_func("/kallsyms/follows-code-that-comes-and-goes",
                    test_follows_code_that_comes_and_goes);
    g_test_add_func("/kallsyms/hidden-addresses-say-what-to-do",
                    test_hidden_addresses_say_what_to_do);
    g_test_add_func("/kallsyms/a-missing-or-empty-file-is-an-error",
                    test_a_missing_or_empty_file_is_an_error);
    g_test_add_func("/kallsyms/reads-the-running-kernel", test_reads_the_running_kernel);
    return g_test_run();
}
