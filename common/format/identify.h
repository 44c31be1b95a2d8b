/* Tells a report from the other files that people open by mistake. */
#pragma once

#include "common/format/chunk.h"

#define BC_IDENTIFY_BYTES (BC_FILE_HEADER_BYTES + BC_CHUNK_HEADER_BYTES)

/* `start` is the file's first BC_IDENTIFY_BYTES, or all of a shorter one. Fails as EMPTY, FOREIGN,
 * NEWER or CUT. A damaged file header passes if a sound chunk follows, and sets `is_damaged`. */
bool bc_identify_report(const uint8_t *start, size_t bytes, bool *is_damaged, GError **error);
