/* Files that change while they are open, and files that were never right. */
#include "tests/unit/symbols/fixture.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t private_work(void)
{
    return fixture_symbol("calls", "private_work").start;
}

static void test_deleting_and_replacing_change_nothing(void)
{
    const char *path = fixture_copy("calls", "app");
    g_autoptr(BcBinary) binary = fixture_open(path);
    g_assert_cmpint(rename(path, fixture_scratch("moved")), ==, 0);
    g_assert_true(bc_binary_is_unchanged(binary));
    g_assert_cmpint(rename(fixture_copy("calls-other", "new"), fixture_scratch("moved")), ==, 0);
    g_assert_true(bc_binary_is_unchanged(binary));
    fixture_assert_same_answers(binary, "calls");
}

static void test_a_rewrite_never_gives_the_new_names(void)
{
    const char *path = fixture_copy("calls", "app");
    struct stat before;
    g_assert_cmpint(stat(path, &before), ==, 0);
    g_autoptr(BcBinary) binary = fixture_open(path);

    /* The hardest case: the same size, and the time put back. */
    fixture_copy("calls-other", "app");
    g_assert_cmpint(truncate(path, before.st_size), ==, 0);
    const struct timespec times[] = {before.st_atim, before.st_mtim};
    g_assert_cmpint(utimensat(AT_FDCWD, path, times, 0), ==, 0);

    g_assert_cmpstr(fixture_name_at(binary, private_work()), ==, "(nothing)");
    g_assert_false(bc_binary_is_unchanged(binary));
    g_assert_null(bc_binary_open_elf(binary));
    g_assert_nonnull(strstr(bc_binary_gap(binary), "rewritten"));
}

static void test_what_was_loaded_outlives_truncation(void)
{
    const char *path = fixture_copy("calls", "app");
    g_autoptr(BcBinary) binary = fixture_open(path);
    g_assert_cmpstr(fixture_name_at(binary, private_work()), ==, "private_work");
    g_assert_cmpint(truncate(path, 0), ==, 0);

    g_autoptr(BcBinary) expected = fixture_open("calls");
    FixtureSymbol outer = fixture_symbol("calls", "outer");
    for (uint64_t at = outer.start; at < outer.start + outer.bytes; at++)
        g_assert_cmpstr(fixture_describe(binary, at), ==, fixture_describe(expected, at));
    g_assert_cmpstr(fixture_name_at(binary, fixture_section("calls", ".plt").start + 32), ==,
                    "(nothing)");
}

/* A string table this large is read from disk at each look-up. */
static void test_names_left_on_disk_go_with_their_file(void)
{
    g_autofree char *padding = g_strnfill(9 << 20, 'p');
    g_autofree char *long_name = g_strnfill(2000, 'n');
    g_autofree char *renames = g_strdup_printf("main %s\nouter %s\n", padding, long_name);
    const char *path = fixture_scratch("app");
    g_strfreev(fixture_run("objcopy", "--redefine-syms",
                           fixture_write("renames", renames, strlen(renames)),
                           fixture_path("calls"), path, NULL));

    g_autoptr(BcBinary) binary = fixture_open(path);
    g_assert_cmpstr(fixture_name_at(binary, private_work()), ==, "private_work");
    g_assert_cmpstr(fixture_name_at(binary, fixture_symbol("calls", "outer").start), ==, long_name);
    fixture_copy("calls-other", "app");
    g_assert_cmpstr(fixture_name_at(binary, private_work()), ==, "(unnamed)");
}

static void assert_refused(const char *path, BcError code)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(bc_binary_open(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), path, -1, &error));
    g_assert_error(error, BC_ERROR, (int)code);
    g_assert_nonnull(strstr(error->message, path));
}

static void test_other_files_are_refused_clearly(void)
{
    assert_refused(fixture_write("empty", "", 0), BC_ERROR_EMPTY);
    assert_refused(fixture_write("script", "#!/bin/sh\n", 10), BC_ERROR_FOREIGN);
    assert_refused(fixture_write("stump", ELFMAG "\2\1\1", 7), BC_ERROR_DAMAGED);
    g_assert_cmpint(mkfifo(fixture_scratch("fifo"), 0600), ==, 0);
    assert_refused(fixture_scratch("fifo"), BC_ERROR_FOREIGN);
}

static void test_mini_debug_info_is_unpacked_only_so_far(void)
{
    /* A good symbol table, followed by more zeros than we accept. */
    const char *inner = fixture_copy("calls.debug", "inner");
    g_assert_cmpint(truncate(inner, 65 << 20), ==, 0);
    g_strfreev(fixture_run("xz", "-0", inner, NULL));
    g_autofree char *update = g_strconcat(".gnu_debugdata=", inner, ".xz", NULL);
    const char *path = fixture_scratch("app");
    g_strfreev(
        fixture_run("objcopy", "--update-section", update, fixture_path("calls.mini"), path, NULL));
    g_autoptr(BcBinary) binary = fixture_open(path);
    g_assert_cmpstr(fixture_name_at(binary, private_work()), ==, "(unnamed)");
}

/* Damage goes to the headers or to one section, so that small ones get their share. */
static void damage(GRand *random, uint8_t *image, const Elf64_Ehdr *original)
{
    const Elf64_Shdr *sections = (const void *)((const uint8_t *)original + original->e_shoff);
    const Elf64_Shdr *section = &sections[g_rand_int_range(random, 0, original->e_shnum)];
    size_t start = section->sh_offset;
    size_t bytes = section->sh_type == SHT_NOBITS ? 0 : section->sh_size;
    if (bytes == 0 || g_rand_int_range(random, 0, 8) == 0) {
        bool is_first = g_rand_boolean(random);
        start = is_first ? 0 : original->e_shoff;
        bytes = is_first ? original->e_phoff + original->e_phnum * sizeof(Elf64_Phdr)
                         : original->e_shnum * sizeof(Elf64_Shdr);
    }
    for (int n = g_rand_int_range(random, 1, 8); n > 0; n--) {
        uint8_t value = g_rand_boolean(random) ? 0xff : (uint8_t)g_rand_int(random);
        image[start + g_rand_int(random) % bytes] = value;
    }
}

static int count_sane_answers(BcBinary *binary, uint64_t start, uint64_t end)
{
    int n_answers = 0;
    for (uint64_t at = start; at < end; at += (end - start) / 500 + 1) {
        BcSymbol symbol;
        if (!bc_binary_lookup(binary, at, &symbol))
            continue;
        g_assert_cmphex(symbol.function_start, <=, at);
        g_assert_cmpuint(symbol.n_lines, >=, 1);
        for (size_t i = 1; i < symbol.n_lines; i++)
            g_assert_nonnull(symbol.lines[i].function);
        n_answers++;
    }
    return n_answers;
}

/* `-m thorough` runs many more rounds. */
static void test_damage_is_survived(const void *name)
{
    g_autoptr(GBytes) original = fixture_read(name);
    size_t bytes;
    const void *data = g_bytes_get_data(original, &bytes);
    FixtureSymbol text = fixture_section(name, ".text");
    g_autofree uint8_t *image = g_malloc(bytes);
    int n_answers = 0;
    for (int round = 0; round < (g_test_thorough() ? 4000 : 150); round++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(round);
        damage(random, memcpy(image, data, bytes), data);
        size_t kept_bytes = round % 16 == 0 ? g_rand_int(random) % bytes : bytes;
        const char *path = fixture_write("damaged", image, kept_bytes);

        g_autoptr(GError) error = NULL;
        g_autoptr(BcBinary) binary =
            round % 8 == 1 ? bc_binary_new_from_memory(image, kept_bytes, &error)
                           : bc_binary_open(open(path, O_RDONLY | O_CLOEXEC), path, -1, &error);
        g_assert_true(!binary != !error);
        if (binary)
            n_answers +=
                count_sane_answers(binary, text.start - 256, text.start + text.bytes + 256);
        unlink(path);
    }
    g_assert_cmpint(n_answers, >, 1000);
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    g_test_add_func("/changed-files/deleting-and-replacing-change-nothing",
                    test_deleting_and_replacing_change_nothing);
    g_test_add_func("/changed-files/a-rewrite-never-gives-the-new-names",
                    test_a_rewrite_never_gives_the_new_names);
    g_test_add_func("/changed-files/what-was-loaded-outlives-truncation",
                    test_what_was_loaded_outlives_truncation);
    g_test_add_func("/changed-files/names-left-on-disk-go-with-their-file",
                    test_names_left_on_disk_go_with_their_file);
    g_test_add_func("/changed-files/other-files-are-refused-clearly",
                    test_other_files_are_refused_clearly);
    g_test_add_func("/changed-files/mini-debug-info-is-unpacked-only-so-far",
                    test_mini_debug_info_is_unpacked_only_so_far);
    fixture_add_tests("/changed-files/damage-is-survived", test_damage_is_survived, "calls",
                      "calls-zlib", "calls-clang", "calls.mini", "calls.so.stripped", "shapes",
                      "stubs-arm-bti.so", "stubs-x86-ibt.so", NULL);
    return g_test_run();
}
