/* Asks an engine's client a question. Do it before the command is launched or a thread started. */
#pragma once

#include "target/subject/account.h"

/* Returns what it printed, or NULL where it is missing, fails or takes too long. Its messages are
 * dropped. `account` may be NULL. */
char *bc_client_query(char **argv, const BcAccount *account);

/* From an answer with lines of "ID NAME". Returns NULL where it has no name for that id. */
char *bc_client_query_name_of(const char *answer, const char *id);
