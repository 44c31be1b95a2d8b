#include "tests/unit/jit/records.h"

#include <string.h>

static void put_words(GString *file, const uint64_t *words, size_t count)
{
    g_string_append_len(file, (const char *)words, (gssize)(count * sizeof *words));
}

static void put_text(GString *file, const char *text)
{
    g_string_append_len(file, text, (gssize)strlen(text) + 1);
}

void put_header(GString *file, uint32_t padding)
{
    put_words(file, (uint64_t[]){0x14a695444, 40, padding, 0, 0}, 5);
}

void put_load(GString *file, int64_t time_ns, uint64_t start, uint64_t bytes, const char *label)
{
    const uint64_t record_bytes = 56 + strlen(label) + 1 + bytes;
    put_words(file, (uint64_t[]){record_bytes << 32, time_ns, 0, start, start, bytes, 0}, 7);
    put_text(file, label);
    while (bytes--)
        g_string_append_c(file, 'c');
}

void put_move(GString *file, int64_t time_ns, uint64_t from, uint64_t to, uint64_t bytes)
{
    put_words(file, (uint64_t[]){1 | UINT64_C(64) << 32, time_ns, 0, to, from, to, bytes, 0}, 8);
}

void put_lines(GString *file, uint64_t start, uint64_t first, const char *source)
{
    const uint64_t record_bytes = 32 + 3 * 16 + strlen(source) + 1 + 2 * sizeof "\xff";
    put_words(file, (uint64_t[]){2 | record_bytes << 32, 0, start, 3}, 4);
    for (uint64_t i = 0; i < 3; i++) {
        put_words(file, (uint64_t[]){first + 16 * i, 10 + i}, 2);
        put_text(file, i ? "\xff" : source);
    }
}
