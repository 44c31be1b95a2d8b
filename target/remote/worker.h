/* The process that does a client's command on the target, and the pipes to it. The program that it
 * records inherits its standard streams and its process group. */
#pragma once

#include "target/remote/link.h"

/* What a worker has besides its standard streams. */
typedef struct {
    const char *client; /* the name that the client was run by */
    int report_fd;
    int bulletin_fd;
    pid_t server_pid; /* which passes on the client's keys */
    pid_t caller_pid; /* under sudo, a process of the user who called it; else 0 */
} BcServing;

/* `words` are a command's name and its arguments. Returns the exit status. */
typedef int (*BcWorkFunc)(char **words, const BcServing *serving);

typedef struct {
    pid_t pid;
    int input_fd;
    bool input_is_terminal;

    /* By the frame that each is sent in; -1 for the other types. None of them blocks. */
    int fds[BC_N_FRAME_TYPES];
} BcWorker;

/* `words` starts with the client's name. `private_fds` ends with -1, and is closed in the worker.
 */
bool bc_worker_start(BcWorker *self, const BcCallHead *head, char **words, BcWorkFunc work,
                     pid_t caller_pid, const int *private_fds, GError **error);

/* Where a program outlives the recording, leaves a `cat` to take what it prints, so that it does
 * not die of a broken pipe. */
void bc_worker_leave_output(BcWorker *self);
