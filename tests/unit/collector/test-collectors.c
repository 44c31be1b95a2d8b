/* Which files pass for a static collector, and what is said of the others. */
#include "common/base/error.h"
#include "target/remote/collectors.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <string.h>

typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
} Program;

typedef struct {
    const char *name;
    unsigned machine, segment_type;
    size_t bytes;
    const char *complaint;
} Case;

static const Case cases[] = {
    {"a-static-program-is-found", EM_AARCH64, PT_LOAD, sizeof(Program), NULL},
    {"another-architecture-is-refused", EM_X86_64, PT_LOAD, sizeof(Program), "another arch"},
    {"a-dynamic-program-is-refused", EM_AARCH64, PT_INTERP, sizeof(Program), "shared libraries"},
    {"a-cut-program-is-refused", EM_AARCH64, PT_LOAD, sizeof(Program) - 1, "not a whole"},
    {"a-missing-one-names-its-build", 0, 0, 0, "build-static/bpfcollect-arm64, which belongs in /"},
};

static void check_case(const void *data)
{
    const Case *test = data;
    g_autofree char *folder = g_dir_make_tmp("collectors.XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "bpfcollect-arm64", NULL);
    const Program program = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
         .e_machine = test->machine,
         .e_phoff = sizeof program.header,
         .e_phnum = 1},
        {.p_type = test->segment_type, .p_filesz = sizeof program},
    };
    if (test->bytes)
        g_assert_true(g_file_set_contents(path, (char *)&program, (gssize)test->bytes, NULL));
    g_setenv("BPFCOLLECT_COLLECTORS", folder, true);

    g_autoptr(GError) error = NULL;
    g_autofree char *found = bc_collector_find("aarch64", &error);
    g_assert_cmpstr(found, ==, test->complaint ? NULL : path);
    if (test->complaint) {
        g_assert_nonnull(strstr(error->message, test->complaint));
        g_assert_nonnull(strstr(error->message, "target/static/build arm64"));
        g_assert_nonnull(strstr(error->message, folder));
    }
    g_remove(path);
    g_rmdir(folder);
}

static void an_unsupported_machine_is_named_as_text(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(bc_collector_find("armv7l\033", &error));
    g_assert_error(error, BC_ERROR, BC_ERROR_FOREIGN);
    g_assert_nonnull(strstr(error->message, "'armv7l\\x1b'"));
    g_assert_null(strstr(error->message, "target/static/build"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/collectors/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    g_test_add_func("/collectors/an-unsupported-machine-is-named-as-text",
                    an_unsupported_machine_is_named_as_text);
    return g_test_run();
}
