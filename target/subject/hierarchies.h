/* The cgroup hierarchies, as /proc describes them. This only parses; cgroup.h is for general use.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *controllers; /* with commas between them, among other options; empty for v2 */
    char *path;        /* of the cgroup at the top of the mount, or of the process's */
    char *folder;      /* where it is mounted; NULL for a process's */
} BcHierarchy;

/* Arrays of BcHierarchy *, the most telling first, from the text of /proc/PID/mountinfo and of
 * /proc/PID/cgroup. The text may be NULL. */
GPtrArray *bc_hierarchies_parse_mounts(const char *text);
GPtrArray *bc_hierarchies_parse_process(const char *text);

/* Leaves only those of v1 that have the controller, or where none has, those of v2. */
void bc_hierarchies_keep(GPtrArray *hierarchies, const char *controller);
