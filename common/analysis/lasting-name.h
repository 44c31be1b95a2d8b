/* A function's name without the parts that a rebuild, an edit or another run may change. */
#pragma once

#include "common/model/report.h"

/* Drops a compiler's numbered clone suffixes, and an interpreted or generated function's line.
 * All of a module's functions without a name read [unnamed in MODULE],
 * since their offsets move. Use g_free(). */
char *bc_lasting_name(const BcFunction *function);
