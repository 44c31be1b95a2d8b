/* Reads the kernel's memory through kernel-bpf/peek.bpf.c. Use it from one thread at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Every read is a bpf() call whose unused fourth to sixth arguments are this number, plus 0, 1
 * and 2. They show where on its kernel stack the caller's registers lie. */
#define BC_KERNEL_MEMORY_MARK 0x6270666d61726b00U

typedef struct BcKernelMemory BcKernelMemory;

BcKernelMemory *bc_kernel_memory_new(GError **error);
void bc_kernel_memory_free(BcKernelMemory *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcKernelMemory, bc_kernel_memory_free)

/* Pages that cannot be read give zeros. Returns whether all could. */
bool bc_kernel_memory_read(BcKernelMemory *self, uint64_t address, void *buffer, size_t bytes);
uint64_t bc_kernel_memory_u64(BcKernelMemory *self, uint64_t address);
uint32_t bc_kernel_memory_u32(BcKernelMemory *self, uint64_t address);

uint64_t bc_kernel_memory_current_task(BcKernelMemory *self);

/* What to add to our CLOCK_MONOTONIC to get the kernel's: 0 outside a time namespace. */
int64_t bc_kernel_memory_clock_offset_ns(BcKernelMemory *self);
