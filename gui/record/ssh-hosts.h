/* The hosts that a user's ssh configuration names. `hosts` is an array that owns its strings. */
#pragma once

#include <glib.h>

/* Does nothing if it is there already, or is a pattern, or could be taken for an option. */
void bc_ssh_hosts_add(GPtrArray *hosts, const char *name);

/* Adds those of the Host lines in `home`/.ssh/config and all that it includes, in their order.
 * What cannot be read is skipped: ssh itself will say what is wrong. */
void bc_ssh_hosts_read(GPtrArray *hosts, const char *home);
