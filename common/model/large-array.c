#include "common/model/large-array.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void *bc_large_array_new(size_t count, size_t element_bytes)
{
    char *array = g_malloc_n(MAX(count, 1), element_bytes);
    const size_t bytes = count * element_bytes;
    const size_t skipped = -(uintptr_t)array % HUGE_PAGE_BYTES;
    if (bytes >= skipped + HUGE_PAGE_BYTES)
        madvise(array + skipped, (bytes - skipped) & -HUGE_PAGE_BYTES, MADV_HUGEPAGE);

    /* Left untouched, each page would fault twice: to be read, and then to be written. */
    return memset(array, 0, bytes);
}
