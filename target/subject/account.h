/* A user to run the command as. It comes from /etc/passwd and /etc/group alone, since a static
 * binary cannot load NSS modules; a user from elsewhere is given as UID:GID. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    uid_t uid;
    gid_t gid;
    GArray *groups; /* gid_t */
    char *name;     /* these two are NULL for a number that is not listed */
    char *home;
    char **environment; /* in place of ours, or NULL */
} BcAccount;

/* The user who called sudo or pkexec, or else this one. */
#define BC_ACCOUNT_CALLER "@caller"

/* `text` is that, a name, a UID, or UID:GID. */
BcAccount *bc_account_find(const char *text, GError **error);
void bc_account_free(BcAccount *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcAccount, bc_account_free)

/* Gives the user the environment that a process was started with. */
bool bc_account_take_environment(BcAccount *self, pid_t pid, GError **error);

/* Makes this process that user for good. Returns false with errno set. */
bool bc_account_become(const BcAccount *self);
