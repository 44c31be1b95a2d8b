/* Perf maps, jitdump and labels as bytes, and the index of code. */
#include "target/jit/code-index.h"
#include "target/jit/jitdump.h"
#include "target/jit/label.h"
#include "target/jit/perf-map.h"
#include "tests/unit/jit/records.h"

#include <string.h>

static void test_map_lines_of_node_java_and_dotnet_are_read(void)
{
    static const char *const lines[] = {
        "7f00001000 2b0 int a.B.c(int)",
        "0x0000007f00001000 0x00000000000002b0 int a.B.c(int)",
        "0000007F00001000\t2B0  int a.B.c(int)\r",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        BcListing listing;
        g_assert_true(bc_perf_map_parse_line(lines[i], strlen(lines[i]), &listing));
        g_assert_cmphex(listing.start, ==, 0x7f00001000);
        g_assert_cmphex(listing.bytes, ==, 0x2b0);
        g_assert_cmpmem(listing.label, listing.label_bytes, "int a.B.c(int)", 14);
    }
}

static void test_other_map_lines_are_refused(void)
{
    static const char *const lines[] = {
        "",
        "1000",
        "1000 10",
        "1000 10 ",
        "1000 0 f",
        "x 10 f",
        "1000 -1 f",
        "1000 10f",
        "0x 10 f",
        "1 100000000 f",
        "ffffffffffffffff 2 f",
        "10000000000001000 10 f",
    };
    BcListing listing;
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        g_assert_false(bc_perf_map_parse_line(lines[i], strlen(lines[i]), &listing));
    g_assert_false(bc_perf_map_parse_line("1000 10 a\0b", 11, &listing));
}

static void test_labels_lose_their_tier_and_give_their_place(void)
{
    static const char *const cases[][2] = {
        {"JS:~hot /a/b.js:1:13", "hot|/a/b.js|b.js|1"},
        {"JS:^hot /a/b.js:1:13", "hot|/a/b.js|b.js|1"},
        {"JS:+'hot /a/b.js:1:13", "hot|/a/b.js|b.js|1"},
        {"JS:*hot file:///a/b.mjs:1:13", "hot|/a/b.mjs|b.mjs|1"},
        {"JS:o*hot /a/b.js:1:13", "hot|/a/b.js|b.js|1"},
        {"JS:open /a/b.js:1:13", "open|/a/b.js|b.js|1"},
        {"LazyCompile:*hot /a/b.js:7", "hot|/a/b.js|b.js|7"},
        {"JS:~get x /my app/b.js:2:15", "get x|/my app/b.js|b.js|2"},
        {"JS:~ /a/b.js:3:59", "(anonymous:3:59)|/a/b.js|b.js|3"},
        {"Eval:~ node:fs/utils:1:1", "(anonymous:1:1)|node:fs/utils|node:fs/utils|1"},
        {"JS:*f :4:2", "f|||4"},
        {"JS:add-0-liftoff", "add-0|||0"},
        {"JS:", "(anonymous)|||0"},
        {"RegExp:a b:1", "RegExp:a b:1|||0"},
        {"py::A.f:/a/b.py", "py::A.f|/a/b.py||0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        BcJitName name = bc_jit_name_from_label(cases[i][0], strlen(cases[i][0]));
        g_autofree char *text = g_strdup_printf("%s|%s|%s|%u", name.function, name.file ?: "",
                                                name.script ?: "", name.line);
        g_assert_cmpstr(text, ==, cases[i][1]);
        bc_jit_name_clear(&name);
    }
}

static void test_a_line_holds_until_the_next(void)
{
    g_autoptr(GString) record = g_string_new(NULL);
    put_lines(record, 0x1000, 0x1004, "a.src");
    const char *file = NULL;
    g_assert_cmpuint(bc_jitdump_line_at(record->str, record->len, 0x1003, &file), ==, 0);
    g_assert_cmpuint(bc_jitdump_line_at(record->str, record->len, 0x1013, &file), ==, 10);
    g_assert_cmpuint(bc_jitdump_line_at(record->str, record->len, 0x1014, &file), ==, 11);
    g_assert_cmpstr(file, ==, "a.src");
}

/* Each piece is a block of its own, so that the sanitizers see a read past it. */
static void test_a_cut_record_gives_no_more_than_it_holds(void)
{
    g_autoptr(GString) load = g_string_new(NULL), lines = g_string_new(NULL);
    put_load(load, 5, 0x1000, 64, "function");
    put_lines(lines, 0x1000, 0x1000, "a.src");
    for (size_t bytes = 1; bytes < lines->len; bytes++) {
        g_autofree char *cut_load = g_memdup2(load->str, bytes);
        g_autofree char *cut_lines = g_memdup2(lines->str, bytes);
        const char *file;
        g_assert_cmpuint(bc_jitdump_line_at(cut_lines, bytes, 0x1000, &file), ==, 0);

        BcJitdumpRecord record = {0};
        g_assert_cmpint(bc_jitdump_parse_record(cut_load, bytes, &record), ==, bytes >= 16);
        g_assert_cmpint(record.kind, ==, bytes > 56 ? BC_JITDUMP_LOAD : BC_JITDUMP_OTHER);
        g_assert_cmpuint(record.code.label_bytes, ==, CLAMP(bytes, 56, 64) - 56);
    }
}

static void test_zeros_are_neither_header_nor_record(void)
{
    const char zeros[64] = {0};
    g_assert_false(bc_jitdump_parse_header(zeros, sizeof zeros, &(BcJitdumpHeader){0}));
    g_assert_false(bc_jitdump_parse_record(zeros, sizeof zeros, &(BcJitdumpRecord){0}));
}

static void test_the_index_agrees_with_a_plain_search(void)
{
    g_autoptr(BcCodeIndex) index = bc_code_index_new();
    BcPiece pieces[500];
    const int count = G_N_ELEMENTS(pieces);
    for (int i = 0; i < count; i++) {
        pieces[i] = (BcPiece){g_test_rand_int_range(0, 1 << 22),
                              g_test_rand_int_range(1, 2 << g_test_rand_int_range(0, 20)),
                              i + 1,
                              {i, i}};
        bc_code_index_add(index, &pieces[i]);
    }
    for (int round = 0; round < 5000; round++) {
        const uint64_t address = g_test_rand_int_range(0, 1 << 22);
        const int time = g_test_rand_int_range(0, count);
        int expected = time;
        while (expected >= 0 && address - pieces[expected].start >= pieces[expected].bytes)
            expected--;
        bool is_in_doubt;
        const BcPiece *found =
            bc_code_index_find(index, address, (BcSpan){time, time}, &is_in_doubt);
        g_assert_cmpint(found ? found->label_hash : 0, ==, expected + 1);
        g_assert_false(is_in_doubt);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/jit/map-lines-of-node-java-and-dotnet-are-read",
                    test_map_lines_of_node_java_and_dotnet_are_read);
    g_test_add_func("/jit/other-map-lines-are-refused", test_other_map_lines_are_refused);
    g_test_add_func("/jit/labels-lose-their-tier-and-give-their-place",
                    test_labels_lose_their_tier_and_give_their_place);
    g_test_add_func("/jit/a-line-holds-until-the-next", test_a_line_holds_until_the_next);
    g_test_add_func("/jit/a-cut-record-gives-no-more-than-it-holds",
                    test_a_cut_record_gives_no_more_than_it_holds);
    g_test_add_func("/jit/zeros-are-neither-header-nor-record",
                    test_zeros_are_neither_header_nor_record);
    g_test_add_func("/jit/the-index-agrees-with-a-plain-search",
                    test_the_index_agrees_with_a_plain_search);
    return g_test_run();
}
