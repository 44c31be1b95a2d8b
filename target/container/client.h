/* A command that is an engine's client, and the container in which its program will run. */
#pragma once

#include "target/container/client-line.h"
#include "target/container/state-files.h"
#include "target/subject/account.h"

typedef struct BcClient BcClient;

/* Returns NULL for any other command. It may ask the client, as client-query.h does. `argv` must
 * outlast it, and `account`, as whom the command will run, may be NULL. */
BcClient *bc_client_new(const BcContainerPlaces *places, char **argv, const BcAccount *account);
void bc_client_free(BcClient *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcClient, bc_client_free)

const BcClientLine *bc_client_line(const BcClient *self);

/* What to run: the command, with a --cidfile where it needs one. */
char **bc_client_command(const BcClient *self);

/* Returns NULL while it is not known. It never waits. */
const BcContainer *bc_client_container(BcClient *self);

/* Readable when it is worth asking for the container again; or -1. */
int bc_client_fd(const BcClient *self);

/* Whether its engine says that it runs without root. It asks, as client-query.h does. */
bool bc_client_is_rootless(const BcClient *self, const BcAccount *account);

/* What stands between us and the program. */
typedef enum {
    BC_BARRIER_NONE,
    BC_BARRIER_PRIVILEGES,
    BC_BARRIER_REMOTE,
    BC_BARRIER_NOT_HERE, /* the engine has the container, and this system has no cgroup for it */
    BC_BARRIER_UNTOLD,   /* the client has not said which container it is */
    BC_BARRIER_UNFOLLOWED,
    BC_BARRIER_SNAP, /* which cannot write a --cidfile in a folder of ours */
} BcBarrier;

/* As far as is known. For a new container, more is known once the command `has_run`. */
BcBarrier bc_client_barrier(const BcClient *self, bool has_run);
