/* From an instruction to its line, in each of CPython's three encodings. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `table` is a code object's co_lnotab or co_linetable, and may be cut or be garbage. `offset` is
 * in bytes from the first instruction, and is negative before that has run. Returns 0 where the
 * instruction has no line, or the table does not reach it. Until 3.9 a table does not say where it
 * ends, so a cut one gives its last line. */
uint32_t bc_python_line_at(unsigned minor, const uint8_t *table, size_t table_bytes,
                           uint32_t first_line, int64_t offset);
