/* Which CPython a file is, and whether the table of layouts holds for that build. */
#pragma once

#include "kernel-bpf/python-layout.h"
#include "target/python/versions/dynamic-symbols.h"

/* These give errors as bc_interpreter_find() does. */

/* Costs a look-up or two. Fails with no error for a file that is no Python at all. */
bool bc_python_build_recognise(const BcDynamicSymbols *symbols, GError **error);

/* For a file that was recognised. The addresses are the file's. */
bool bc_python_build_describe(const BcDynamicSymbols *symbols, struct bc_python_process *python,
                              GError **error);
