/* Collects this process's dead children, and keeps the status of one of them.
 *
 * Linux shows a tracee's stops and its end to every thread of its parent, and gives each only once.
 * So while a thread of ours traces, that thread does all the waiting. The state is the process's.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The child whose status is wanted. */
void bc_reaper_watch(pid_t pid);

/* Reaps whatever has exited, unless a tracer does. Returns whether the watched child has, with its
 * status as waitpid() gives it. */
bool bc_reaper_poll(int *status);

/* For the tracer: it takes the waiting over, hands it back, and reaps one task that has ended. */
void bc_reaper_set_tracing(bool is_tracing);
void bc_reaper_reap(pid_t tid);
