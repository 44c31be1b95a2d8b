#include "tests/unit/python/pythons.h"

#include "target/python/versions/layouts.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#define MAX_PYTHONS 64

typedef struct {
    Python python;
    const char *name;
    PythonChoice first_choice;
} Entry;

static Entry entries[MAX_PYTHONS];
static size_t n_entries;
static const char *absences = "";
static bool is_full;

static const char *intern_take(char *text)
{
    g_autofree char *owned = text;
    return g_intern_string(owned);
}

static const char *first_match(const char *prefix, const char *pattern)
{
    g_autofree char *whole = g_build_filename(prefix, pattern, NULL);
    glob_t found = {0};
    const char *path = glob(whole, 0, NULL, &found) ? NULL : g_intern_string(found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void add_python(const char *command, bool runs)
{
    const char *prefix = intern_take(g_canonicalize_filename("../..", command));
    const char *file = first_match(prefix, "bin/python3.1[1-9]");
    if (!file)
        file = first_match(prefix, "bin/python3.[6-9]");
    if (!file)
        file = first_match(prefix, "bin/python3.10");
    g_assert_nonnull(file);
    g_assert_cmpuint(n_entries + 2, <=, MAX_PYTHONS);
    unsigned minor = g_ascii_strtoull(strrchr(file, '.') + 1, NULL, 10);
    g_autofree char *folder = g_str_has_suffix(prefix, "/usr") ? g_path_get_dirname(prefix) : NULL;
    const char *name = g_str_equal(prefix, "/usr")
                           ? "installed"
                           : intern_take(g_path_get_basename(folder ? folder : prefix));
    entries[n_entries++] = (Entry){{runs ? g_intern_string(command) : NULL, file, prefix, minor},
                                   name,
                                   runs ? PYTHONS_THAT_RUN : PYTHON_PROGRAMS};

    g_autofree char *pattern = g_strdup_printf("lib/*-linux-gnu/libpython3.%u.so.1.0", minor);
    const char *library = first_match(prefix, pattern);
    if (!library && !folder)
        library = first_match(prefix, "lib/libpython3.*.so.1.0");
    if (library)
        entries[n_entries++] = (Entry){{NULL, library, prefix, minor},
                                       intern_take(g_strconcat(name, "-library", NULL)),
                                       PYTHON_FILES};
}

static void add_listed(const char *options, bool run)
{
    g_autofree char *script = g_shell_quote(BC_SOURCE_ROOT "/tests/pythons");
    g_autofree char *command = g_strconcat(script, " ", options, NULL);
    g_autofree char *output = NULL;
    g_autofree char *messages = NULL;
    int status;
    g_assert_true(g_spawn_command_line_sync(command, &output, &messages, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    absences = intern_take(g_strconcat(absences, g_strdelimit(messages, "\n", ' '), NULL));
    g_auto(GStrv) lines = g_strsplit(g_strstrip(output), "\n", -1);
    for (char **line = lines; *line; line++)
        add_python(*line, run);
}

void pythons_init(int *argc, char ***argv)
{
    is_full = g_strv_contains((const char *const *)*argv, "--full");
    add_listed(is_full ? "--full" : "", true);
#ifndef __aarch64__
    if (is_full)
        add_listed("--full --arm64", false);
#endif
    fixture_init(argc, argv);
}

bool pythons_are_full(void)
{
    return is_full;
}

static void skip_the_absent(void)
{
    g_test_skip(absences);
}

void pythons_add_tests(const char *path, PythonChoice choice, GTestDataFunc test)
{
    for (const Entry *entry = entries; entry < entries + n_entries; entry++) {
        g_autofree char *name = g_strconcat(path, "/", entry->name, NULL);
        if (entry->first_choice <= choice && entry->python.minor <= BC_PYTHON_NEWEST_MINOR)
            g_test_add_data_func(name, &entry->python, test);
    }
    g_autofree char *others = g_strconcat(path, "/others", NULL);
    if (*absences &&
        (choice != PYTHONS_THAT_RUN || !strstr(absences, "arm64") || strstr(absences, "amd64")))
        g_test_add_func(others, skip_the_absent);
}

const char *pythons_arm64_root(void)
{
    for (const Entry *entry = entries; entry < entries + n_entries; entry++) {
        if (g_str_equal(entry->name, "debian-12-arm64"))
            return intern_take(g_path_get_dirname(entry->python.prefix));
    }
    return NULL;
}

const char *pythons_too_new(void)
{
    for (const Entry *entry = entries; entry < entries + n_entries; entry++) {
        if (entry->python.minor > BC_PYTHON_NEWEST_MINOR)
            return entry->python.file;
    }
    return NULL;
}

BcInterpreter *interpreter_in(const char *file)
{
    g_autoptr(BcBinary) binary = fixture_open(file);
    g_autoptr(GError) error = NULL;
    BcInterpreter *interpreter = bc_interpreter_find(binary, &error);
    g_assert_no_error(error);
    g_assert_nonnull(interpreter);
    return interpreter;
}

static uint64_t address_by_nm(const char *file, const char *option, const char *symbol)
{
    g_auto(GStrv) lines = fixture_run("nm", "--quiet", "--defined-only", option, file, NULL);
    g_autofree char *end = g_strconcat(" ", symbol, NULL);
    for (char **line = lines; *line; line++) {
        if (g_str_has_suffix(*line, end))
            return g_ascii_strtoull(*line, NULL, 16);
    }
    return 0;
}

uint64_t address_in(const char *file, const char *symbol)
{
    uint64_t address = address_by_nm(file, "--dynamic", symbol);
    return address ? address : address_by_nm(file, "--no-sort", symbol);
}
