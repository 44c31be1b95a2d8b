/* Another process's memory, through any of its live threads. It takes the right to trace it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

/* Returns how many bytes it read, or -1 with errno. */
ssize_t bc_memory_read(uint32_t tid, uint64_t address, void *to, size_t bytes);

/* The same for several places, which are put end to end. It stops at the first that is cut short.
 */
ssize_t bc_memory_gather(uint32_t tid, const struct iovec *places, size_t count, void *to);

/* Returns false, with errno, where it is closed to us. That of a thread that has gone is not. */
bool bc_memory_may_read(uint32_t tid);
