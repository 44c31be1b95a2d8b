#include "common/symbols/symbol-folders.h"
#include "tests/unit/symbols/fixture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FOLDER "root/usr/lib/debug"

/* As a process whose root is the scratch folder "root" would have it. */
static BcBinary *open_in_root(const char *name)
{
    int fd = open(fixture_copy(name, "root/opt/app"), O_RDONLY | O_CLOEXEC);
    int root_fd = open(fixture_scratch("root"), O_PATH | O_CLOEXEC);
    BcBinary *binary = bc_binary_open(fd, "/opt/app", root_fd, NULL);
    close(root_fd);
    g_assert_nonnull(binary);
    return binary;
}

static const char *layout_path(const char *folder, const char *name)
{
    const char *id = fixture_build_id(name);
    g_autofree char *path = g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, id, id + 2);
    return g_intern_string(path);
}

static void assert_has_no_debug_file(BcBinary *binary, const char *name)
{
    g_assert_cmpstr(fixture_name_at(binary, fixture_symbol(name, "private_work").start), ==,
                    "(unnamed)");
    g_assert_null(bc_binary_open_debug_file(binary));
}

static void test_are_found_by_build_id(void)
{
    fixture_copy("calls.debug", layout_path(SYSTEM_FOLDER, "calls"));
    g_autoptr(BcBinary) binary = open_in_root("calls.stripped");
    fixture_assert_same_answers(binary, "calls");

    g_autoptr(BcBinary) debug = bc_binary_open_debug_file(binary);
    g_assert_cmpstr(bc_binary_build_id(debug), ==, fixture_build_id("calls"));
    Elf *elf = bc_binary_open_elf(debug);
    g_assert_cmpint(elf_kind(elf), ==, ELF_K_ELF);
    elf_end(elf);
}

static void test_are_found_by_link(void)
{
    const char *const places[] = {"root/opt/calls.debug", "root/opt/.debug/calls.debug",
                                  "root/usr/lib/debug/opt/calls.debug"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *path = fixture_copy("calls.debug", places[i]);
        g_autoptr(BcBinary) binary = open_in_root("calls.stripped");
        fixture_assert_same_answers(binary, "calls");
        unlink(path);
    }
    g_autoptr(BcBinary) in_our_root = fixture_open("calls.stripped");
    fixture_assert_same_answers(in_our_root, "calls");
}

static void test_another_builds_is_refused(void)
{
    fixture_copy("calls-other.debug", layout_path(SYSTEM_FOLDER, "calls"));
    fixture_copy("calls-other.debug", "root/opt/calls.debug");
    g_autoptr(BcBinary) binary = open_in_root("calls.stripped");
    assert_has_no_debug_file(binary, "calls");
    g_assert_nonnull(strstr(bc_binary_gap(binary), "/opt/calls.debug is of another build"));
}

static void test_the_crc_decides_without_a_build_id(void)
{
    const char *path = fixture_copy("calls-no-id.debug", "root/opt/calls-no-id.debug");
    g_autoptr(BcBinary) matching = open_in_root("calls-no-id.stripped");
    fixture_assert_same_answers(matching, "calls-no-id");

    g_strfreev(fixture_run("truncate", "--size=+1", path, NULL));
    g_autoptr(BcBinary) differing = open_in_root("calls-no-id.stripped");
    assert_has_no_debug_file(differing, "calls-no-id");
}

static void test_links_out_of_the_root_and_fifos_are_passed_over(void)
{
    const char *outside = fixture_copy("calls.debug", "outside.debug");
    g_assert_cmpint(symlink(outside, fixture_scratch(layout_path(SYSTEM_FOLDER, "calls"))), ==, 0);
    g_assert_cmpint(symlink("../../outside.debug", fixture_scratch("root/opt/calls.debug")), ==, 0);
    g_assert_cmpint(mkfifo(fixture_scratch("root/opt/.debug/calls.debug"), 0600), ==, 0);
    g_autoptr(BcBinary) binary = open_in_root("calls.stripped");
    assert_has_no_debug_file(binary, "calls");
}

static void test_a_huge_file_is_not_read(void)
{
    const char *path = fixture_copy("calls-no-id.debug", "root/opt/calls-no-id.debug");
    g_assert_cmpint(truncate(path, INT64_C(1) << 40), ==, 0);
    g_autoptr(BcBinary) binary = open_in_root("calls-no-id.stripped");
    assert_has_no_debug_file(binary, "calls-no-id");
}

static void test_dwz_files_are_joined(void)
{
    fixture_copy("shapes.debug", layout_path(SYSTEM_FOLDER, "shapes"));
    const char *path = fixture_copy("shapes.shared", SYSTEM_FOLDER "/.dwz/shared.debug");
    g_autoptr(BcBinary) by_path = open_in_root("shapes.stripped");
    fixture_assert_same_answers(by_path, "shapes");
    g_assert_null(bc_binary_gap(by_path));

    unlink(path);
    fixture_copy("shapes.shared", layout_path(SYSTEM_FOLDER, "shapes.shared"));
    g_autoptr(BcBinary) by_id = open_in_root("shapes.stripped");
    fixture_assert_same_answers(by_id, "shapes");
}

/* Left to itself, libdw would open the FIFO, which stands where a relative link leads. */
static void test_a_missing_dwz_file_leaves_names_and_says_so(void)
{
    static const char link[] = "fifo\0twenty bytes of an i";
    g_autofree char *update =
        g_strconcat(".gnu_debugaltlink=", fixture_write("link", link, sizeof link), NULL);
    const char *path = fixture_scratch("app.debug");
    g_strfreev(fixture_run("objcopy", "--update-section", update, fixture_path("shapes.debug"),
                           path, NULL));
    g_assert_cmpint(mkfifo(fixture_scratch("fifo"), 0600), ==, 0);

    g_autoptr(BcBinary) binary = fixture_open(path);
    FixtureSymbol function = fixture_symbol("shapes", "main");
    for (uint64_t at = function.start; at < function.start + function.bytes; at++) {
        BcSymbol symbol;
        g_assert_true(bc_binary_lookup(binary, at, &symbol));
        g_assert_cmpstr(symbol.lines[0].function, ==, "main");
        g_assert_nonnull(symbol.lines[symbol.n_lines - 1].function);
    }
    g_assert_nonnull(strstr(bc_binary_gap(binary), "partly in fifo"));
}

static BcBinary *find_in_folders(const char *build_id)
{
    const char *const paths[] = {fixture_scratch("one/."), fixture_scratch("two/."), NULL};
    g_autoptr(BcSymbolFolders) folders = bc_symbol_folders_new(paths, NULL);
    g_assert_nonnull(folders);
    return bc_symbol_folders_find(folders, build_id);
}

static void test_symbol_folders_give_the_fullest_file_of_any_name(void)
{
    fixture_copy("calls.stripped", "one/app");
    fixture_copy("calls-other", "one/calls");
    fixture_copy("calls.mini", "two/a");
    fixture_copy("calls", "two/deep/down/any name");
    fixture_write("one/notes.txt", "text", 4);
    g_assert_cmpint(mkfifo(fixture_scratch("one/fifo"), 0600), ==, 0);
    g_assert_cmpint(symlink("..", fixture_scratch("two/deep/loop")), ==, 0);

    g_autoptr(BcBinary) binary = find_in_folders(fixture_build_id("calls"));
    fixture_assert_same_answers(binary, "calls");
}

static void test_symbol_folders_have_the_layout_and_dwz_files(void)
{
    fixture_copy("shapes.debug", layout_path("two", "shapes"));
    fixture_copy("shapes.shared", "one/moved");
    g_autoptr(BcBinary) binary = find_in_folders(fixture_build_id("shapes"));
    g_autoptr(BcBinary) expected = fixture_open("shapes");
    FixtureSymbol function = fixture_symbol("shapes", "main");
    for (uint64_t at = function.start; at < function.start + function.bytes; at++)
        g_assert_cmpstr(fixture_describe(binary, at), ==, fixture_describe(expected, at));
}

static void test_symbol_folders_give_no_other_build(void)
{
    fixture_copy("calls-other.debug", layout_path("one", "calls"));
    fixture_copy("calls-no-id", "two/calls");
    g_assert_null(find_in_folders(fixture_build_id("calls")));
    g_assert_null(find_in_folders(""));
    g_assert_null(find_in_folders("../../two/calls"));
}

static void test_a_missing_symbol_folder_is_an_error(void)
{
    const char *const paths[] = {fixture_scratch("typo"), NULL};
    g_autoptr(GError) error = NULL;
    g_assert_null(bc_symbol_folders_new(paths, &error));
    g_assert_error(error, BC_ERROR, BC_ERROR_NOT_FOUND);
    g_assert_nonnull(strstr(error->message, paths[0]));
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    g_test_add_func("/debug-files/are-found-by-build-id", test_are_found_by_build_id);
    g_test_add_func("/debug-files/are-found-by-link", test_are_found_by_link);
    g_test_add_func("/debug-files/another-builds-is-refused", test_another_builds_is_refused);
    g_test_add_func("/debug-files/the-crc-decides-without-a-build-id",
                    test_the_crc_decides_without_a_build_id);
    g_test_add_func("/debug-files/links-out-of-the-root-and-fifos-are-passed-over",
                    test_links_out_of_the_root_and_fifos_are_passed_over);
    g_test_add_func("/debug-files/a-huge-file-is-not-read", test_a_huge_file_is_not_read);
    g_test_add_func("/debug-files/dwz-files-are-joined", test_dwz_files_are_joined);
    g_test_add_func("/debug-files/a-missing-dwz-file-leaves-names-and-says-so",
                    test_a_missing_dwz_file_leaves_names_and_says_so);
    g_test_add_func("/debug-files/symbol-folders-give-the-fullest-file-of-any-name",
                    test_symbol_folders_give_the_fullest_file_of_any_name);
    g_test_add_func("/debug-files/symbol-folders-have-the-layout-and-dwz-files",
                    test_symbol_folders_have_the_layout_and_dwz_files);
    g_test_add_func("/debug-files/symbol-folders-give-no-other-build",
                    test_symbol_folders_give_no_other_build);
    g_test_add_func("/debug-files/a-missing-symbol-folder-is-an-error",
                    test_a_missing_symbol_folder_is_an_error);
    return g_test_run();
}
