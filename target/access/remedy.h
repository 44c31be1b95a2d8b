/* The narrowest change that gives what is needed. It looks only at its arguments.
 *
 * A refusal shows only the first obstacle, so a remedy comes from the surroundings, and removes all
 * the obstacles at once. One run under sudo, or an option for one container, comes before anything
 * that lasts or that reaches other users. */
#pragma once

#include "target/access/surroundings.h"

typedef enum {
    BC_NEED_OWN_EVENTS = 1 << 0,  /* perf events on our own user code */
    BC_NEED_WIDE_EVENTS = 1 << 1, /* on the kernel, and on whole CPUs */
    BC_NEED_BPF = 1 << 2,
    BC_NEED_TRACEPOINTS = 1 << 3, /* as perf events */
    BC_NEED_KERNEL_NAMES = 1 << 4,
    BC_NEED_LOCKED_MEMORY = 1 << 5,
    BC_NEED_PTRACE = 1 << 6,
    BC_NEED_TARGET = 1 << 7, /* the right to look into a process that is not simply ours */
} BcNeed;

typedef enum {
    BC_REMEDY_NONE,
    BC_REMEDY_RERUN,          /* the command runs this invocation again, with more rights */
    BC_REMEDY_ENGINE_OPTIONS, /* the command is options to add to `docker run` or `podman run` */
    BC_REMEDY_MANUAL,         /* there is only advice */
} BcRemedyKind;

typedef struct {
    BcRemedyKind kind;
    char *advice;
    char *command; /* or NULL */
} BcRemedy;

/* `needs` is a set of BcNeed, of which those that this kernel cannot meet are left out. */
BcRemedy bc_remedy_find(unsigned needs, const BcSurroundings *around);
void bc_remedy_clear(BcRemedy *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcRemedy, bc_remedy_clear)

/* What is cheapest to ask for, to get an ability. `bpf_is_hopeless` is where BPF was refused for a
 * reason that no permission changes. */
unsigned bc_remedy_needs_of(BcAbility ability, bool bpf_is_hopeless, const BcSurroundings *around);

/* The advice and the command in one line, or "". */
char *bc_remedy_line(const BcRemedy *self);

/* The word for it in JSON, or NULL for none. */
const char *bc_remedy_kind_name(BcRemedyKind kind);
