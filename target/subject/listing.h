/* The processes that a user could choose to record, as /proc shows them now. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The texts are the processes' own: any bytes, not yet fit to show. */
typedef struct {
    uint32_t pid;
    char *user; /* from /etc/passwd, or else the number */
    char *name;
    char *command; /* quoted as for a shell; a long one is cut, and ends in " …" */
    char *cgroup;  /* or NULL */
} BcListedProcess;

/* An array of BcListedProcess *, in order of pid. It leaves out kernel threads, zombies, this
 * process and the bpfcollect processes that it works for. */
GPtrArray *bc_listing_take(void);
