/* What the commands and a session's controller tell each other, and its bytes. There is no I/O
 * here.
 *
 * A message is a series of words, each ended by a NUL: the protocol's name, and then KEY=VALUE. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define BC_MESSAGE_MAX_BYTES 65536

typedef enum {
    /* Requests. */
    BC_MESSAGE_START = 1,
    BC_MESSAGE_STOP,
    BC_MESSAGE_SHUTDOWN,

    /* Replies: any number of the first, and then one of the others. */
    BC_MESSAGE_BUSY,
    BC_MESSAGE_DONE,
    BC_MESSAGE_FAILED,

    /* The record of a session that has a controller. See registry.h. */
    BC_MESSAGE_IDLE,
    BC_MESSAGE_RECORDING,
    BC_N_MESSAGE_KINDS,
} BcMessageKind;

typedef enum {
    BC_KILL_AS_LAUNCHED,
    BC_KILL_SIGTERM,
    BC_KILL_SIGKILL,
    BC_KILL_NONE,
} BcKill;

/* What a kind has no use for is NULL or 0. */
typedef struct {
    int64_t kind; /* BcMessageKind */
    const char *session;

    /* Of a start. */
    char **args; /* its options; ends with NULL */
    const char *folder;
    const char *output; /* -o, with all but %p expanded */
    int64_t owner_uid;
    int64_t owner_gid;

    int64_t keep_ns; /* of a stop, and of its reply where it was applied */
    int64_t kill;    /* of a shutdown: BcKill */

    /* Of a reply or a record. */
    const char *text; /* whole lines for standard error */
    const char *report;
    int64_t prints_stats;
    const char *command;
    int64_t pid;
    int64_t controller_pid;
} BcMessage;

/* Fails where it would be longer than BC_MESSAGE_MAX_BYTES. */
GBytes *bc_message_encode(const BcMessage *self, GError **error);

/* Any bytes will do. The result has a kind, numbers within their limits, and its own copy of all
 * text. */
BcMessage *bc_message_parse(const void *data, size_t bytes, GError **error);

/* Only for one that was parsed. */
void bc_message_free(BcMessage *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcMessage, bc_message_free)
