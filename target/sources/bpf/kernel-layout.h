/* Finds the offsets of the few kernel fields that the BPF programs read, without BTF.
 *
 * Two of our own threads are the specimens: their ids, names and registers are known, so each field
 * is where those values are found in both. */
#pragma once

#include "kernel-bpf/record.h"
#include "target/sources/bpf/kernel-memory.h"

typedef struct {
    struct bc_kernel_layout bpf;

    /* The list nodes that join all processes, and a process's threads; 0 where not found. */
    uint32_t task_processes;
    uint32_t task_threads;
    uint64_t own_task;
} BcKernelLayout;

/* Call it from the main thread. */
bool bc_kernel_layout_find(BcKernelMemory *memory, BcKernelLayout *layout, GError **error);

/* Adds every live task to `tasks`, as its tid in our pid namespace and its address. */
void bc_kernel_layout_list_tasks(const BcKernelLayout *self, BcKernelMemory *memory,
                                 GHashTable *tasks);
