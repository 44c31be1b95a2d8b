/* The cases of test-engines. Their scenes are in engines.sh, and visit.h says how they are played.
 */
#pragma once

#include "tests/lab/visit/visit.h"

/* With the collector on the host, and in the container. */
void bc_add_outside_cases(void);
void bc_add_inside_cases(void);
