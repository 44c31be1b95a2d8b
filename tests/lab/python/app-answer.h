/* What a report of app.py must show. The program prints its own true stacks, and those are what
 * the report "r" is held against. */
#pragma once

#include "tests/integration/cases/cases.h"

/* Makes FOLDER/app, with app.py and the workloads that it and the scenes use. */
void bc_app_pack(const char *folder);

/* `told` is the program's output. The report has its three stacks, with their files and lines, in
 * their shares, and among the right native frames. */
void bc_app_assert_answer(JsonObject *stats, const GString *told);
