/* Names of the kernel's code, its modules' and BPF programs', from a file like /proc/kallsyms. */
#pragma once

#include "common/symbols/binary.h"

#define BC_KALLSYMS_PATH "/proc/kallsyms"

typedef struct BcKallsyms BcKallsyms;

/* The address of the kernel's first instruction, or 0 where addresses are hidden. It reads only the
 * start of the file. */
uint64_t bc_kallsyms_text_start(const char *path);

/* Fails as PERMISSION where addresses are hidden. Why they are is for the caller to find. */
BcKallsyms *bc_kallsyms_load(const char *path, GError **error);
void bc_kallsyms_free(BcKallsyms *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcKallsyms, bc_kallsyms_free)

/* Code that was loaded or unloaded since the file was read, as perf's KSYMBOL records tell. */
void bc_kallsyms_add(BcKallsyms *self, uint64_t address, uint64_t bytes, const char *name,
                     const char *owner);
void bc_kallsyms_remove(BcKallsyms *self, uint64_t address);

bool bc_kallsyms_lookup(BcKallsyms *self, uint64_t address, BcSymbol *symbol);
