/* What /proc says of a blocked thread, which is not disturbed. It takes the right to trace it. */
#pragma once

#include "target/unwind/registers.h"

typedef struct {
    long number; /* -1 outside a system call, and then there are no arguments */
    uint64_t args[6];
    uint64_t sp;
    uint64_t pc;
} BcSystemCall;

/* Gives the sp and the pc; the other registers are unknown. Returns false for a thread that is
 * running, has gone or may not be traced. The thread can wake at any time, so the caller must check
 * afterwards that it has not run. */
bool bc_sleeper_read_registers(uint32_t pid, uint32_t tid, BcRegisters *registers);

/* The same, for the call that it is in. */
bool bc_sleeper_read_call(uint32_t pid, uint32_t tid, BcSystemCall *call);
