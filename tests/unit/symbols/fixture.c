#include "tests/unit/symbols/fixture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char *scratch; /* the running test's folder, once it asks */

static const char *intern_take(char *text)
{
    g_autofree char *taken = text;
    return g_intern_string(taken);
}

void fixture_init(int *argc, char ***argv)
{
    g_setenv("LC_ALL", "C", true);
    g_unsetenv("DEBUGINFOD_URLS"); /* binutils would ask the network */
    g_test_init(argc, argv, NULL);
}

const char *fixture_path(const char *name)
{
    return name[0] == '/' ? name : intern_take(g_build_filename(FIXTURES_DIR, name, NULL));
}

const char *fixture_source_path(const char *name)
{
    return intern_take(g_build_filename(FIXTURE_SOURCES_DIR, name, NULL));
}

static void remove_scratch(void *unused)
{
    g_strfreev(fixture_run("rm", "-r", scratch, NULL));
    g_clear_pointer(&scratch, g_free);
}

/* G_TEST_OPTION_ISOLATE_DIRS would do, but it leaks. */
const char *fixture_scratch(const char *path)
{
    if (!scratch) {
        scratch = g_dir_make_tmp("bpfcollect-test-XXXXXX", NULL);
        g_assert_nonnull(scratch);
        g_test_queue_destroy(remove_scratch, NULL);
    }
    const char *whole = intern_take(g_build_filename(scratch, path, NULL));
    g_autofree char *parent = g_path_get_dirname(whole);
    g_assert_cmpint(g_mkdir_with_parents(parent, 0700), ==, 0);
    return whole;
}

const char *fixture_write(const char *path, const void *data, size_t bytes)
{
    const char *whole = fixture_scratch(path);
    int fd = open(whole, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    g_assert_cmpint(write(fd, data, bytes), ==, bytes);
    close(fd);
    return whole;
}

GBytes *fixture_read(const char *name)
{
    char *data;
    size_t bytes;
    g_assert_true(g_file_get_contents(fixture_path(name), &data, &bytes, NULL));
    return g_bytes_new_take(data, bytes);
}

const char *fixture_copy(const char *name, const char *path)
{
    g_autoptr(GBytes) content = fixture_read(name);
    return fixture_write(path, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
}

BcBinary *fixture_open(const char *name)
{
    g_autoptr(GError) error = NULL;
    const char *path = fixture_path(name);
    BcBinary *binary = bc_binary_open(open(path, O_RDONLY | O_CLOEXEC), path, -1, &error);
    g_assert_no_error(error);
    return binary;
}

char **fixture_run(const char *program, ...)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    va_list args;
    va_start(args, program);
    for (const char *word = program; word; word = va_arg(args, const char *))
        g_ptr_array_add(words, (char *)word);
    va_end(args);
    g_ptr_array_add(words, NULL);

    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    int status;
    g_spawn_sync(NULL, (char **)words->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL,
                 &status, &error);
    g_assert_no_error(error);
    g_assert_cmpint(status, ==, 0);

    /* g_strsplit() takes quadratic time under ASan. */
    GPtrArray *lines = g_ptr_array_new();
    for (char *rest = output, *end; (end = strchr(rest, '\n')); rest = end + 1)
        g_ptr_array_add(lines, g_strndup(rest, end - rest));
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}

GArray *fixture_symbols(const char *name, const char *option)
{
    g_auto(GStrv) lines =
        fixture_run("nm", "--defined-only", "-S", option, fixture_path(name), NULL);
    GArray *symbols = g_array_new(false, false, sizeof(FixtureSymbol));
    for (char **line = lines; *line; line++) {
        char *rest;
        FixtureSymbol symbol = {.start = g_ascii_strtoull(*line, &rest, 16)};
        if (rest[2] != ' ')
            symbol.bytes = g_ascii_strtoull(rest, &rest, 16);
        symbol.name = intern_take(g_strndup(rest + 3, strcspn(rest + 3, "@")));
        if (strchr("TtWi", rest[1]))
            g_array_append_val(symbols, symbol);
    }
    g_assert_cmpuint(symbols->len, >, 0);
    return symbols;
}

FixtureSymbol fixture_symbol(const char *name, const char *symbol_name)
{
    g_autoptr(GArray) symbols = fixture_symbols(name, "--demangle");
    for (guint i = 0; i < symbols->len; i++) {
        if (strcmp(g_array_index(symbols, FixtureSymbol, i).name, symbol_name) == 0)
            return g_array_index(symbols, FixtureSymbol, i);
    }
    g_error("%s has no symbol %s", name, symbol_name);
}

/* What follows `label` in readelf's output, or NULL. */
static const char *readelf_field(const char *option, const char *name, const char *label)
{
    g_auto(GStrv) lines = fixture_run("readelf", "-W", option, fixture_path(name), NULL);
    for (char **line = lines; *line; line++) {
        if (strstr(*line, label))
            return g_intern_string(strstr(*line, label) + strlen(label));
    }
    return NULL;
}

const char *fixture_build_id(const char *name)
{
    const char *id = readelf_field("--notes", name, "Build ID: ");
    return id ? id : "";
}

FixtureSymbol fixture_section(const char *name, const char *section_name)
{
    g_autofree char *label = g_strdup_printf("] %s ", section_name);
    const char *fields = readelf_field("--sections", name, label);
    FixtureSymbol section = {.name = section_name};
    if (!fields)
        return section;
    fields += strspn(fields, " ");
    char *rest;
    section.start = g_ascii_strtoull(strchr(fields, ' '), &rest, 16);
    g_ascii_strtoull(rest, &rest, 16); /* the offset */
    section.bytes = g_ascii_strtoull(rest, NULL, 16);
    return section;
}

const char *fixture_name_at(BcBinary *binary, uint64_t address)
{
    BcSymbol symbol;
    if (!bc_binary_lookup(binary, address, &symbol))
        return "(nothing)";
    return symbol.lines[0].function ? g_intern_string(symbol.lines[0].function) : "(unnamed)";
}

const char *fixture_describe(BcBinary *binary, uint64_t address)
{
    BcSymbol symbol;
    if (!bc_binary_lookup(binary, address, &symbol))
        return "(nothing)";
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIx64, symbol.function_start);
    for (size_t i = 0; i < symbol.n_lines; i++) {
        const BcSourceLine *line = &symbol.lines[i];
        g_string_append_printf(text, " > %s %s:%u", line->function ? line->function : "?",
                               line->file ? line->file : "?", line->line);
    }
    return intern_take(g_string_free(text, false));
}

void fixture_assert_same_answers(BcBinary *binary, const char *name)
{
    g_assert_nonnull(binary);
    g_autoptr(BcBinary) expected = fixture_open(name);
    FixtureSymbol text = fixture_section(name, ".text");
    g_assert_cmpuint(text.bytes, >, 0);
    for (uint64_t at = text.start; at < text.start + text.bytes; at++)
        g_assert_cmpstr(fixture_describe(binary, at), ==, fixture_describe(expected, at));
}

void fixture_add_tests(const char *path, GTestDataFunc test, ...)
{
    va_list args;
    va_start(args, test);
    for (const char *name; (name = va_arg(args, const char *));) {
        g_autofree char *whole = g_strdup_printf("%s/%s", path, name);
        g_test_add_data_func(whole, name, test);
    }
    va_end(args);
}
