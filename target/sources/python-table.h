/* Which processes run Python, for a source that reads their frames from outside.
 *
 * The recorder finds the interpreters, some time after the source has seen the forks and execs that
 * followed. So each change has its time, and the latest holds. Any thread may call these. */
#pragma once

#include "kernel-bpf/python-layout.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct BcPythonTable BcPythonTable;

BcPythonTable *bc_python_table_new(void);
void bc_python_table_free(BcPythonTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPythonTable, bc_python_table_free)

/* `python` is NULL at an exec or an exit. */
void bc_python_table_set(BcPythonTable *self, uint32_t pid, const struct bc_python_process *python,
                         int64_t time_ns);
void bc_python_table_fork(BcPythonTable *self, uint32_t parent_pid, uint32_t pid, int64_t time_ns);

/* `python` may be NULL. */
bool bc_python_table_get(BcPythonTable *self, uint32_t pid, struct bc_python_process *python);

/* It takes no lock. */
bool bc_python_table_is_empty(BcPythonTable *self);
