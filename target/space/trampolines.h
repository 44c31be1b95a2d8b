/* The one kind of generated code that we know to keep no frame pointer: the trampolines of
 * Python 3.12's `-X perf` on x86-64, one of which lies under every Python function. */
#pragma once

#include "target/subject/procfs.h"
#include "target/unwind/rule.h"

bool bc_trampolines_fill(uint32_t pid, const BcProcMapping *mapping);

BcRule bc_trampolines_rule(bool pc_is_exact);
