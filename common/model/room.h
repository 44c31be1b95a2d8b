/* Growing arrays for the hottest loops, where a GArray's calls and its header cost too much. */
#pragma once

#include <glib.h>

/* An array is full when its length is a power of two, so no capacity need be kept. */
static inline void *bc_make_room(void *array, size_t count, size_t element_bytes)
{
    return count & (count - 1) ? array : g_realloc_n(array, MAX(2 * count, 1), element_bytes);
}
