/* The registers of a thread in a ptrace stop, and all that differs between architectures. */
#pragma once

#include "kernel-bpf/record.h"
#include "target/subject/sleeper.h"

#include <errno.h>

typedef struct {
    uint32_t tid;
    bool is_32_bit; /* then only the pc means anything */
    uint64_t words[BC_MAX_PT_WORDS];
} BcMachine;

/* Returns false for a thread that was killed in its stop. */
bool bc_machine_read(BcMachine *self, uint32_t tid);

BcRegisters bc_machine_registers(const BcMachine *self);
uint64_t bc_machine_pc(const BcMachine *self);
uint64_t bc_machine_sp(const BcMachine *self);

/* Whether it is on its way out of a system call, or back into one that the kernel restarts. */
bool bc_machine_is_at_call(const BcMachine *self);

/* The same, for a call that does nothing but sleep. */
bool bc_machine_is_at_sleep(const BcMachine *self);

/* Whether it is returning from a call, and from which. On ARM64 this is also true as a handler
 * returns to such a place, and the first argument is then wrong. */
bool bc_machine_get_ended_call(const BcMachine *self, BcSystemCall *call);
long bc_machine_result(const BcMachine *self);

/* ARM64's result overwrites the first argument, and not every kernel gives it back. */
bool bc_machine_has_lost_argument(const BcMachine *self, const BcSystemCall *call);
#define BC_LOST_ARGUMENT ((uint64_t)-EINTR)

/* Steps back, so that the thread makes the call again. */
void bc_machine_rewind(BcMachine *self, const BcSystemCall *call);

/* Steps over the call that it was rewound to, which then seems to have given `result`. */
void bc_machine_skip(BcMachine *self, long result);
