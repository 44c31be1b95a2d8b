/* What the user back end's tests share. They need no privilege, and give it up if they have it. */
#pragma once

#include "tests/integration/cases/cases.h"

#define BC_USER_PROFILE "bpfcollect profile --backend user -f -o r "

/* Call instead of bc_sandbox_init. */
void bc_user_tests_init(int *argc, char ***argv);

/* What to put before a command so that it runs as `nobody`, if we are root, or else as we do. */
const char *bc_as_user(void);

/* Records with those options and that command, as a plain user. It must succeed. */
BcProcess *bc_user_record(const char *arguments);
#define bc_user_run(arguments) bc_process_free(bc_user_record(arguments))
