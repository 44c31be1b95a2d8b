/* Another process's memory, through any of its live threads. It takes the right to trace it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns how many bytes it read, or -1 with errno. */
ssize_t bc_memory_read(uint32_t tid, uint64_t address, void *to, size_t bytes);

/* Returns false, with errno, where it is closed to us. That of a thread that has gone is not. */
bool bc_memory_may_read(uint32_t tid);
