/* Arrays of megabytes that are read and written at random, such as a number for each stack. */
#pragma once

#include <stddef.h>

/* As g_malloc0_n(), but in huge pages where the kernel has them, and with every page already there.
 * Use g_free(). */
void *bc_large_array_new(size_t count, size_t element_bytes);
