/* A rule for ARM64 code without CFI, such as the vDSO's, from what it will do on its way to `ret`.
 *
 * A frame pointer cannot serve there: a leaf keeps none, and its caller would be skipped. */
#pragma once

#include "target/unwind/rule.h"

#include <stddef.h>

/* `at` is an offset into `code`. Returns false where no path to a return can be followed. */
bool bc_arm64_epilogue_rule(const uint8_t *code, size_t bytes, size_t at, BcRule *rule);
