/* The kernel's part of stacks: its frames, their names, and cutting off our own machinery. */
#pragma once

#include "common/symbols/kallsyms.h"

typedef struct BcKernelFrames BcKernelFrames;

/* Reading the symbols takes a tenth of a second, so it can be done on another thread beforehand. */
typedef struct {
    BcKallsyms *kallsyms; /* NULL where `error` says why */
    GError *error;
    uint64_t text_start;
} BcKernelSymbols;

void bc_kernel_symbols_read(BcKernelSymbols *self, const char *path);
void bc_kernel_symbols_clear(BcKernelSymbols *self);

/* `symbols` must outlive it. */
BcKernelFrames *bc_kernel_frames_new(BcCatalog *catalog, BcKernelSymbols *symbols);
void bc_kernel_frames_free(BcKernelFrames *self);

/* `addresses` are as the kernel gives them, leaf first. Where the function `innermost` is among
 * them, those above it are left out. Returns how many frames it wrote. */
size_t bc_kernel_frames_from_addresses(BcKernelFrames *self, const uint64_t *addresses,
                                       size_t count, const char *innermost, BcFrame *frames);

/* True only where the names show that the function is among the innermost. */
bool bc_kernel_frames_hold(BcKernelFrames *self, const uint64_t *addresses, size_t count,
                           const char *function);

/* False only where the names show that the function is not among the innermost. */
bool bc_kernel_frames_may_hold(BcKernelFrames *self, const uint64_t *addresses, size_t count,
                               const char *function);

/* From the text of /proc/PID/stack, which has names and no addresses. */
size_t bc_kernel_frames_from_text(BcKernelFrames *self, char *text, BcFrame *frames, size_t limit);

/* Names the frame in the catalog. Returns false for one that is not the kernel's. */
bool bc_kernel_frames_name(BcKernelFrames *self, BcFrame frame);
