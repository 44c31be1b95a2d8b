/* What /proc says of a blocked thread, which is not disturbed. It takes the right to trace it. */
#pragma once

#include "target/unwind/registers.h"

/* Gives the sp and the pc; the other registers are unknown. Returns false for a thread that is
 * running, has gone or may not be traced. The thread can wake at any time, so the caller must check
 * afterwards that it has not run. */
bool bc_sleeper_read_registers(uint32_t pid, uint32_t tid, BcRegisters *registers);
