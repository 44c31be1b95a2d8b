/* Works out ARM64's link register where it is not known, as for a sleeper read through /proc. From
 * glibc 2.41 on, every call that can block is made in a leaf that has no frame.
 *
 * The caller's frame record is usually at the sp, and leads to the call that entered the caller.
 * That is believed only if the caller calls this leaf once, with its record at the sp. */
#pragma once

#include "target/unwind/unwinder.h"

/* Sets the link register, if it is unknown, `rule` needs it and it can be found. */
void bc_arm64_find_link(const BcUnwinder *unwinder, const BcRule *rule, BcRegisters *registers);
