/* Symbol names as their authors wrote them: C++ with its parameters, so that overloads differ, and
 * Rust, legacy or v0, without its hashes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Appends `name` to `text`: demangled, or as it is where it is not mangled, is malformed, or would
 * grow past what a report keeps. Returns whether it was demangled. */
bool bc_demangle_append(GString *text, const char *name);
