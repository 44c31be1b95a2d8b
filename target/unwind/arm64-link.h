/* Works out ARM64's link register where it is not known, as for a sleeper read through /proc. From
 * glibc 2.41 on, every call that can block is made in a leaf that has no frame.
 *
 * The caller's own return address is usually just above the sp, and leads to the call that entered
 * it. That is believed only if the caller calls this leaf once, and its rule agrees. */
#pragma once

#include "target/unwind/unwinder.h"

/* Sets the link register, if it is unknown, `rule` needs it and it can be found. */
void bc_arm64_find_link(const BcUnwinder *unwinder, const BcRule *rule, BcRegisters *registers);
