/* A wait's or a waker's stack in one line. */
#pragma once

#include "common/model/report.h"

/* Up to `n_frames` frames, callee first, from the last call into a library or the kernel: such as
 * "read < load < ...". Below Python code, the interpreter's own frames are left out. BC_NO_INDEX
 * reads [no stack]. Use g_free(). */
char *bc_stack_summarize(const BcReport *report, uint32_t stack, size_t n_frames);
