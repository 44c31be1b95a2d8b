/* Recognizes a command line that has an engine's client run a program in a container. It looks only
 * at its arguments. */
#pragma once

#include "target/container/container.h"

typedef enum {
    BC_CLIENT_ENTERS,  /* a container that is running */
    BC_CLIENT_CREATES, /* a new one */
} BcClientAction;

/* Who starts the program. */
typedef enum {
    BC_CLIENT_ITSELF, /* so the program descends from it */
    BC_CLIENT_DAEMON,
    BC_CLIENT_REMOTE,     /* a daemon on another machine */
    BC_CLIENT_UNFOLLOWED, /* a daemon, in a container that we cannot learn; nothing else is set */
} BcClientStarter;

/* Its text points into the arguments. */
typedef struct {
    BcContainerKind kind;
    BcClientAction action;
    BcClientStarter starter;
    size_t program_index;  /* of the client, after any sudo, env or the like */
    size_t verb_index;     /* of `exec` or `run`, or of `container` before them */
    size_t options_index;  /* of the word after the verb */
    const char *user;      /* whom sudo runs it as; NULL without sudo */
    const char *container; /* the one to enter, or "--latest"; NULL where it is not told */
    const char *project;   /* LXD's */
    const char *id_file;   /* the user's --cidfile */
    bool detaches;
} BcClientLine;

/* Returns false for any other command. Both lists end with NULL. */
bool bc_client_line_parse(BcClientLine *self, char *const *argv, char *const *environment);
