/* A connection between a command and a session's controller, over a Unix socket of packets. Each
 * end checks that the other is its own user's. Nothing here waits without a limit. */
#pragma once

#include "target/session/message.h"

typedef struct BcConnection BcConnection;

/* Takes `fd`, a connected socket that does not block. Fails where its peer is another user. */
BcConnection *bc_connection_new(int fd, GError **error);
void bc_connection_free(BcConnection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcConnection, bc_connection_free)

int bc_connection_fd(const BcConnection *self);

/* By Ctrl+Z, SIGSTOP or a debugger. */
bool bc_connection_peer_is_suspended(const BcConnection *self);

/* For the command: sends the request and waits for the last reply. It gives up on a controller that
 * is suspended or silent, and fails as NOT_FOUND where the controller has gone. */
BcMessage *bc_connection_ask(BcConnection *self, const BcMessage *request, GError **error);

/* For the controller, once the socket is readable. Fails as NOT_FOUND where the command has gone,
 * so a request that was given up is never carried out. */
BcMessage *bc_connection_take_request(BcConnection *self, GError **error);

/* Tells the command to go on waiting. It may be called as often as is handy. */
void bc_connection_say_busy(BcConnection *self);

void bc_connection_reply(BcConnection *self, const BcMessage *reply);
