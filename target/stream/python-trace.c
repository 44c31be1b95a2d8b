#include "target/stream/python-trace.h"

/* FNV-1a, with the NUL. */
static uint64_t add_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

uint64_t bc_python_function_id(const char *name, const char *file, uint32_t first_line)
{
    const uint64_t start = UINT64_C(0xcbf29ce484222325) + first_line * UINT64_C(0x9e3779b97f4a7c15);
    return add_text(add_text(start, name), file) ?: 1;
}
