/* Opens the very file that a process mapped, although the process may have gone and the path may
 * now lead to another build. */
#pragma once

#include "common/symbols/binary.h"
#include "target/subject/procfs.h"

/* Returns NULL where that file cannot be had, or is no ELF file. */
BcBinary *bc_mapped_file_open(uint32_t pid, const BcProcMapping *mapping, const char *path,
                              int64_t mapped_unix_ns);
