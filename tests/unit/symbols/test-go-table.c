/* Names from the table of a real Go program, against what its DWARF and Go's own tools say. */
#include "tests/unit/symbols/fixture.h"

#include <inttypes.h>
#include <string.h>

#define STRIDE_BYTES 251

/* Returns the path of a program with symbols and DWARF, or skips the test. */
static const char *build(void)
{
    g_autofree char *go = g_find_program_in_path("go");
    if (!go) {
        g_test_skip("go is missing");
        return NULL;
    }
    const char *program = fixture_scratch("plain");
    g_strfreev(fixture_run(fixture_source_path("../../../workloads/go/build"), go, "plain", program,
                           NULL));
    return program;
}

static const char *strip(const char *program)
{
    const char *stripped = fixture_scratch("stripped");
    g_strfreev(fixture_run("strip", "-o", stripped, program, NULL));
    return stripped;
}

/* Runs a tool that reads addresses, with those at which `binary` has a name. */
static char **ask(const char *tool, const char *program, BcBinary *binary, GArray *addresses)
{
    const FixtureSymbol text = fixture_section(program, ".text");
    g_autoptr(GString) input = g_string_new(NULL);
    for (uint64_t at = text.start; at < text.start + text.bytes; at += STRIDE_BYTES) {
        BcSymbol symbol;
        if (bc_binary_lookup(binary, at, &symbol)) {
            g_array_append_val(addresses, at);
            g_string_append_printf(input, "0x%" PRIx64 "\n", at);
        }
    }
    /* The rest is the padding between functions. */
    g_assert_cmpuint(addresses->len, >, text.bytes / STRIDE_BYTES * 9 / 10);
    return fixture_run("sh", "-c", "$0 \"$1\" <\"$2\"", tool, program,
                       fixture_write("addresses", input->str, input->len), NULL);
}

static void a_stripped_program_has_the_functions_and_lines_that_go_gives(void)
{
    const char *program = build();
    if (!program)
        return;
    g_autoptr(BcBinary) binary = fixture_open(strip(program));
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    g_auto(GStrv) answers = ask("go tool addr2line", program, binary, addresses);
    g_assert_cmpuint(g_strv_length(answers), ==, 2 * addresses->len);
    for (size_t i = 0; i < addresses->len; i++) {
        BcSymbol symbol;
        bc_binary_lookup(binary, g_array_index(addresses, uint64_t, i), &symbol);
        const BcSourceLine *last = &symbol.lines[symbol.n_lines - 1];
        g_autofree char *place = g_strdup_printf("%s:%u", last->file, last->line);
        if (!strchr(answers[2 * i], '['))
            g_assert_cmpstr(symbol.lines[0].function, ==, answers[2 * i]);
        g_assert_cmpstr(place, ==, answers[2 * i + 1]);
    }
    g_assert_null(bc_binary_gap(binary));
}

/* Each answer is a name and a place for each function, the innermost first, and an empty line. */
static void inlined_calls_are_those_of_the_dwarf(void)
{
    const char *program = build();
    if (!program)
        return;
    g_autoptr(BcBinary) binary = fixture_open(strip(program));
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    g_auto(GStrv) answers = ask("llvm-symbolizer --obj", program, binary, addresses);
    char **answer = answers;
    unsigned inlined = 0;
    for (size_t i = 0; i < addresses->len; i++, answer++) {
        BcSymbol symbol;
        bc_binary_lookup(binary, g_array_index(addresses, uint64_t, i), &symbol);
        for (size_t depth = symbol.n_lines - 1; depth > 0; depth--, answer += 2, inlined++) {
            g_autofree char *line = g_strdup_printf(":%u:", symbol.lines[depth - 1].line);
            g_assert_cmpstr(symbol.lines[depth].function, ==, answer[0]);
            g_assert_nonnull(strstr(answer[3], line));
        }
        answer += 2;
        g_assert_cmpstr(*answer, ==, "");
    }
    g_assert_cmpuint(inlined, >, 100);
}

static void a_program_without_a_gnu_build_id_is_known_by_gos(void)
{
    const char *program = build();
    if (!program)
        return;
    g_auto(GStrv) go_id = fixture_run("go", "tool", "buildid", program, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, go_id[0], -1);
    const char *gnu_id = fixture_build_id(program);
    g_autoptr(BcBinary) binary = fixture_open(strip(program));
    g_assert_cmpstr(bc_binary_build_id(binary), ==, *gnu_id ? gnu_id : digest);
}

static uint8_t *find_table(GByteArray *image, const char *program)
{
    const char *path = fixture_scratch("table");
    g_strfreev(fixture_run("objcopy", "-O", "binary", "-j", ".gopclntab", program, path, NULL));
    g_autoptr(GBytes) table = fixture_read(path);
    uint8_t *found = memmem(image->data, image->len, g_bytes_get_data(table, NULL), 64);
    g_assert_nonnull(found);
    return found;
}

static void an_unknown_table_gives_no_names_and_says_so(void)
{
    const char *program = build();
    if (!program)
        return;
    g_autoptr(GByteArray) image = g_bytes_unref_to_array(fixture_read(strip(program)));
    *find_table(image, program) = 0xf2;
    g_autoptr(BcBinary) binary = bc_binary_new_from_memory(image->data, image->len, NULL);
    g_assert_cmpstr(fixture_name_at(binary, fixture_symbol(program, "main.leaf").start), ==,
                    "(nothing)");
    g_assert_nonnull(strstr(bc_binary_gap(binary), "Go function table"));
}

/* The sanitizers are the chief judges of this. */
static void a_damaged_table_is_read_within_bounds(void)
{
    const char *program = build();
    if (!program)
        return;
    const FixtureSymbol text = fixture_section(program, ".text");
    const int32_t table_bytes = (int32_t)fixture_section(program, ".gopclntab").bytes;
    g_autoptr(GByteArray) image = g_bytes_unref_to_array(fixture_read(strip(program)));
    const size_t table_at = find_table(image, program) - image->data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned named = 0;
    for (int round = 0; round < 60; round++) {
        g_autofree uint8_t *copy = g_memdup2(image->data, image->len);
        const bool is_in_header = round % 2;
        for (int i = 0; i < (is_in_header ? 1 : 100 * round); i++)
            copy[table_at + g_rand_int_range(random, 0, is_in_header ? 72 : table_bytes)] =
                g_rand_int(random);
        g_autoptr(BcBinary) binary = bc_binary_new_from_memory(copy, image->len, NULL);
        for (uint64_t at = text.start; at < text.start + text.bytes; at += STRIDE_BYTES) {
            BcSymbol symbol;
            if (!bc_binary_lookup(binary, at, &symbol))
                continue;
            g_assert_cmpuint(symbol.function_start, <=, at);
            for (size_t i = 0; i < symbol.n_lines; i++)
                g_assert_cmpuint(strlen(symbol.lines[i].function), >, 0);
            named++;
        }
    }
    g_assert_cmpuint(named, >, 10000);
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    g_test_add_func("/go-table/a-stripped-program-has-the-functions-and-lines-that-go-gives",
                    a_stripped_program_has_the_functions_and_lines_that_go_gives);
    g_test_add_func("/go-table/inlined-calls-are-those-of-the-dwarf",
                    inlined_calls_are_those_of_the_dwarf);
    g_test_add_func("/go-table/a-program-without-a-gnu-build-id-is-known-by-gos",
                    a_program_without_a_gnu_build_id_is_known_by_gos);
    g_test_add_func("/go-table/an-unknown-table-gives-no-names-and-says-so",
                    an_unknown_table_gives_no_names_and_says_so);
    g_test_add_func("/go-table/a-damaged-table-is-read-within-bounds",
                    a_damaged_table_is_read_within_bounds);
    return g_test_run();
}
