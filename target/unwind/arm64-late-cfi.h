/* Clang before version 15 describes an ARM64 prologue only at its end, and an epilogue not at all,
 * so a sample in either would get another function's caller. The instructions give the truth. */
#pragma once

#include "target/unwind/rule.h"

#include <stddef.h>

/* `rule` is the CFI's for the offset `at` in `code`, which starts at an instruction. Its reach is
 * cut where the frame next changes. A rule that was right keeps its meaning. */
void bc_arm64_amend_rule(const uint8_t *code, size_t bytes, size_t at, BcRule *rule);
