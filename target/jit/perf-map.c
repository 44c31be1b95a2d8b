#include "target/jit/perf-map.h"

#include <string.h>

/* Takes the blanks after it too. Java and .NET write 0x. */
static bool take_number(const char **at, const char *end, uint64_t *number)
{
    if (end - *at > 2 && memcmp(*at, "0x", 2) == 0)
        *at += 2;
    const char *first = *at;
    for (*number = 0; *at < end && g_ascii_isxdigit(**at) && !(*number >> 60); ++*at)
        *number = *number << 4 | g_ascii_xdigit_value(**at);

    const char *last = *at;
    while (*at < end && (**at == ' ' || **at == '\t'))
        ++*at;
    return last > first && *at > last;
}

bool bc_perf_map_parse_line(const char *line, size_t bytes, BcListing *listing)
{
    const char *end = line + bytes - (bytes && line[bytes - 1] == '\r');
    uint64_t start, code_bytes;
    return take_number(&line, end, &start) && take_number(&line, end, &code_bytes) &&
           !memchr(line, '\0', end - line) &&
           bc_listing_set(listing, start, code_bytes, line, end - line);
}
