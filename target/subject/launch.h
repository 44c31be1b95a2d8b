/* The command to record: forked at once, held until recording is live, and then run.
 *
 * Unless it is detached it keeps our process group, and so the terminal. We adopt its orphans, so
 * that the whole tree stays below us. */
#pragma once

#include "target/subject/account.h"

#include <stdint.h>

#define BC_EXIT_OWN_FAILURE 125
#define BC_EXIT_CANNOT_RUN 126
#define BC_EXIT_NOT_FOUND 127

typedef struct BcLaunch BcLaunch;

typedef enum {
    BC_OUTPUT_SHOWN,
    BC_OUTPUT_TO_STDERR, /* standard output carries the report */
    BC_OUTPUT_HIDDEN,
    BC_OUTPUT_DETACHED, /* hidden, and the command leads a session that has no terminal */
} BcLaunchOutput;

/* Each pointer may be NULL. */
typedef struct {
    BcLaunchOutput output;
    const BcAccount *account;
    const char *directory;  /* a leading ~ is the command's HOME */
    char *const *variables; /* NAME=VALUE, to add to the environment; ends with NULL */
} BcLaunchSetting;

/* Call it before any thread is started or any signal blocked. */
BcLaunch *bc_launch_new(char **argv, const BcLaunchSetting *setting, GError **error);

/* A command that was never released never runs. One that is running is left to run. */
void bc_launch_free(BcLaunch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcLaunch, bc_launch_free)

uint32_t bc_launch_pid(const BcLaunch *self);

/* Returns once the exec is done. After a failure the exit status is 125, 126 or 127. */
bool bc_launch_release(BcLaunch *self, GError **error);

/* Reaps whatever has exited, and returns whether the command has. */
bool bc_launch_has_exited(BcLaunch *self);

/* As a shell gives it: 128 plus the signal, for a command that was killed. */
int bc_launch_exit_status(const BcLaunch *self);

/* Whether this process has any, which is far cheaper to ask than what they are. */
bool bc_launch_has_children(void);

/* Whether nothing is left of the command and all that it started. It reaps too. */
bool bc_launch_tree_has_ended(BcLaunch *self);

/* The pids, as uint32_t, of the command and all that it started. */
GArray *bc_launch_tree(const BcLaunch *self);

/* Signals and wakes the tree. `spares_daemons` leaves out the orphans that we adopted: those of an
 * engine's client may serve other containers. */
void bc_launch_end(const BcLaunch *self, int signal_number, bool spares_daemons);

/* Gives a detached command the signal of a key, as its terminal would have. */
void bc_launch_pass_key(const BcLaunch *self, int signal_number);
