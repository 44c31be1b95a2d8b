/* The full name of a function in DWARF: demangled where it has a linkage name, and otherwise
 * qualified with the namespaces and types around its declaration. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

typedef struct BcDwarfNames BcDwarfNames;

BcDwarfNames *bc_dwarf_names_new(void);
void bc_dwarf_names_free(BcDwarfNames *self);

/* `function` is a subprogram or an inlined call. The text lasts until the next call, and is NULL
 * where the name cannot be read. */
const char *bc_dwarf_names_of(BcDwarfNames *self, Dwarf_Die *function);
