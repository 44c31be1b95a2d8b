/* The Python names of C functions, such as `sorted`, from the method tables of CPython and of its
 * extensions, which stripping leaves in place. */
#pragma once

#include "common/symbols/elf-file.h"
#include "common/symbols/range-index.h"

typedef struct BcPythonMethods BcPythonMethods;

/* `extents` are the file's functions. Returns NULL, at little cost, where it has no such tables. */
BcPythonMethods *bc_python_methods_load(BcElfFile *file, const BcRangeIndex *extents);
void bc_python_methods_free(BcPythonMethods *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPythonMethods, bc_python_methods_free)

/* Of the function that starts at `address`. NULL where it has none, or has other uses too. */
const char *bc_python_methods_name(const BcPythonMethods *self, uint64_t address);
