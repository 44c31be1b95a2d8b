/* The controller's socket, and the commands that have connected to it. It never waits for one of
 * them, so a command that says nothing cannot hold up a recording. */
#pragma once

#include "target/session/connection.h"

typedef struct BcListener BcListener;

/* Takes `socket_fd`, which is listening and does not block. `other_fd` is only watched. */
BcListener *bc_listener_new(int socket_fd, int other_fd, GError **error);
void bc_listener_free(BcListener *self);

/* Readable while there is something to take, or `other_fd` is readable. */
int bc_listener_fd(const BcListener *self);

/* Returns a request and the call to answer it on, or NULL where none has come. */
BcMessage *bc_listener_take(BcListener *self, BcConnection **call);
