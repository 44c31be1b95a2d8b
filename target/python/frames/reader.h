/* Reads a thread's Python frames from outside, with process_vm_readv(). */
#pragma once

#include "kernel-bpf/python-layout.h"
#include "target/stream/python-trace.h"

#include <glib.h>

/* It remembers threads and code, in bounded memory. Use it from one thread, for any processes. */
typedef struct BcPythonReader BcPythonReader;

BcPythonReader *bc_python_reader_new(void);
void bc_python_reader_free(BcPythonReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPythonReader, bc_python_reader_free)

/* `ns_tid` is the thread's id in its own pid namespace. A thread that runs no Python code has a
 * whole trace of no frames. One that is running may give a failed or a mixed trace. The result is
 * never NULL, and lasts until the next call. */
BcPythonTrace *bc_python_reader_read(BcPythonReader *self, const struct bc_python_process *python,
                                     uint32_t tid, uint32_t ns_tid);
