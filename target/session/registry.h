/* This user's sessions. Each has a record, and a socket for as long as it has a controller. Their
 * files are named by a hash, so a session's name may be any text.
 *
 * The record is a message, whose kind says how the session stands:
 *
 *     START            the request of a `start`, which waits for a `launch`
 *     IDLE, RECORDING  it has a controller; or it died, if nothing listens on the socket
 *     DONE, FAILED     it is over, and this is the reply that a late `stop` gets
 *
 * Hold the lock from looking at a session until it has been changed, and never while waiting for a
 * controller. A controller may rewrite its own record without it. */
#pragma once

#include "target/session/connection.h"

typedef struct BcRegistry BcRegistry;

typedef enum {
    BC_SESSION_NONE,
    BC_SESSION_WAITING,
    BC_SESSION_LIVE,
    BC_SESSION_DEAD,
    BC_SESSION_OVER,
} BcSessionState;

typedef struct {
    BcSessionState state;
    BcMessage *record;  /* NULL where there is no session */
    BcConnection *call; /* to a live one, unless its controller has stopped taking calls */
} BcSession;

void bc_session_clear(BcSession *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcSession, bc_session_clear)

/* It comes locked. */
BcRegistry *bc_registry_open(GError **error);
void bc_registry_free(BcRegistry *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcRegistry, bc_registry_free)

/* Gives up after a few seconds. */
bool bc_registry_lock(BcRegistry *self, GError **error);
void bc_registry_unlock(BcRegistry *self);

/* In order. Sessions that have been over for a day are forgotten. */
GPtrArray *bc_registry_list_names(BcRegistry *self);

bool bc_registry_find(BcRegistry *self, const char *name, BcSession *session, GError **error);

/* Replaces the record of `record->session` in one step. */
bool bc_registry_write(BcRegistry *self, const BcMessage *record, GError **error);

/* Returns a socket for bc_listener_new(), or -1. */
int bc_registry_listen(BcRegistry *self, const char *name, GError **error);

/* Removes the record and the socket's name. */
void bc_registry_remove(BcRegistry *self, const char *name);
