/* The folder that holds this user's sessions, and that nobody else may enter.
 *
 * It does not depend on XDG_RUNTIME_DIR, HOME or TMPDIR: sudo, cron and container engines change
 * those from one command to the next, and a logout removes the first. */
#pragma once

#include <glib.h>

#define BC_SESSION_FOLDER_VARIABLE "BPFCOLLECT_SESSION_DIR"

/* Makes it where there is none, and returns a descriptor or -1. */
int bc_session_folder_open(GError **error);
