/* The target's end of a link. It runs the client's command in a worker, and passes on its report,
 * its output and its status. When the link drops it ends the worker, and then itself. */
#pragma once

#include "target/remote/worker.h"

/* The link is this process's standard input and output. Returns the exit status. */
int bc_server_run(BcWorkFunc work, pid_t caller_pid);
