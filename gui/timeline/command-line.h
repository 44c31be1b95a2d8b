/* Command lines, shortened for a row's label. */
#pragma once

#include "common/model/report.h"

/* Without the first word, where that only repeats the name. A long one keeps both its ends. */
char *bc_command_arguments(const BcProcess *process);

/* The same, but with an ellipsis for the words that most of its namesakes have too. Of a compiler's
 * flags and paths, this leaves the file. It looks at a few processes only. */
char *bc_command_gist(const BcReport *report, uint32_t process);
