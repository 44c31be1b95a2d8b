/* What the keys of code objects mean, and with that, traces from the records of a walk.
 *
 * It holds about 32 MB at most. Only code that was not used while half of that was added is
 * forgotten. */
#pragma once

#include "kernel-bpf/python-records.h"
#include "target/stream/python-trace.h"

#include <glib.h>

typedef struct BcCodeTable BcCodeTable;

BcCodeTable *bc_code_table_new(void);
void bc_code_table_free(BcCodeTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCodeTable, bc_code_table_free)

bool bc_code_table_has(BcCodeTable *self, uint64_t key);
void bc_code_table_add(BcCodeTable *self, const struct bc_python_code_record *record);

/* Replaces the contents of `trace` with a BcPythonTrace: a failed one, if a key is not known. */
void bc_code_table_resolve(BcCodeTable *self, const struct bc_python_stack_record *record,
                           GByteArray *trace);
