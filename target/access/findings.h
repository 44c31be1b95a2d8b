/* What can be recorded, and for each thing that cannot: why, what is lost, and the fix.
 *
 * `profile` and `status` both make them from a choice, and so cannot disagree. These functions look
 * only at their arguments. */
#pragma once

#include "target/access/cause.h"
#include "target/access/choice.h"
#include "target/access/remedy.h"

#define BC_FOREIGN_PROC_CAUSE "/proc is not this pid namespace's"
#define BC_FOREIGN_PROC_ADVICE "mount it, as unshare --mount-proc does"

typedef enum {
    BC_CHECK_OWN_PROCESSES,
    BC_CHECK_RUNNING_PROCESSES,
    BC_CHECK_SYSTEM_WIDE,
    BC_CHECK_KERNEL_FRAMES,
    BC_CHECK_KERNEL_NAMES,
    BC_CHECK_SWITCHES,
    BC_CHECK_WAIT_STACKS,
    BC_CHECK_WAKERS,
    BC_CHECK_HARDWARE_EVENTS,
    BC_CHECK_BRANCH_RECORDS,
    BC_CHECK_LOCKED_MEMORY,
    BC_N_CHECKS,
} BcCheck;

typedef struct {
    const char *name; /* in JSON and in the report */
    const char *title;
    const char *gain;
    const char *loss;
} BcCheckWords;

const BcCheckWords *bc_check_words(BcCheck check);

typedef struct {
    bool is_made; /* a capture checks only what it was asked for */
    bool ok;
    BcCause cause;
    unsigned needs; /* BcNeed */
    BcRemedy remedy;
} BcFinding;

typedef struct {
    BcFinding checks[BC_N_CHECKS];
} BcFindings;

/* Whether the choice has a source at all. `check` is one of the first three. */
void bc_findings_add_reach(BcFindings *self, BcCheck check, const BcChoice *choice,
                           const BcSurroundings *around);

/* In its place, where running processes cannot even be listed. */
void bc_findings_add_foreign_proc(BcFindings *self, BcCheck check);

/* What the choice's source has. `names_error` is from reading /proc/kallsyms, or NULL. */
void bc_findings_add_abilities(BcFindings *self, const BcChoice *choice,
                               const BcSourceOptions *options, const GError *names_error,
                               const BcSurroundings *around);

/* `refusal` is NULL where an event with a branch stack could be opened. */
void bc_findings_add_branches(BcFindings *self, const GError *refusal,
                              const BcSurroundings *around);

void bc_findings_clear(BcFindings *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcFindings, bc_findings_clear)

/* The cause, or else the gain. */
const char *bc_findings_detail(const BcFindings *self, BcCheck check);

/* The command, or else the advice; or NULL. */
const char *bc_findings_fix(const BcFindings *self, BcCheck check);
