/* Why the kernel refused a call. These functions look only at their arguments. */
#pragma once

#include "target/access/surroundings.h"

typedef enum {
    BC_CAUSE_UNKNOWN, /* the text is the error's own */
    BC_CAUSE_SECCOMP,
    BC_CAUSE_PARANOID,
    BC_CAUSE_CAPABILITY,
    BC_CAUSE_USER_NAMESPACE,
    BC_CAUSE_LOCKDOWN,
    BC_CAUSE_YAMA,
    BC_CAUSE_KPTR_RESTRICT,
    BC_CAUSE_KERNEL, /* its configuration or its age */
    BC_CAUSE_HARDWARE,
    BC_CAUSE_LOCKED_MEMORY,
    BC_CAUSE_TRACEFS,
    BC_CAUSE_PROC,
    BC_CAUSE_TARGET, /* another user's, not dumpable, or already traced */
    BC_CAUSE_SECURITY_MODULE,
    BC_CAUSE_BACKEND, /* the one that the user named never has it */
} BcCauseKind;

typedef struct {
    BcCauseKind kind;
    char *text; /* a clause, such as "this kernel has no bpf()"; free it */
} BcCause;

BcCause bc_cause_of_refusal(const GError *refusal, const BcSurroundings *around);

/* `error` is from bc_kallsyms_load(). */
BcCause bc_cause_of_no_kernel_names(const GError *error, const BcSurroundings *around);

/* These two outlast any permission. The second has no text where tracepoints are to be had. */
BcCause bc_cause_of_no_pmu(void);
BcCause bc_cause_of_no_tracepoints(const BcSurroundings *around);

/* The word for it in JSON, such as "seccomp". */
const char *bc_cause_name(BcCauseKind kind);
