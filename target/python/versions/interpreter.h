/* Recognises CPython in a program or a library, stripped or not, from the file alone. */
#pragma once

#include "common/symbols/binary.h"
#include "kernel-bpf/python-layout.h"

typedef struct BcInterpreter BcInterpreter;

/* Returns NULL, at little cost and with no error, for a binary that is no CPython. The error is for
 * one whose frames cannot be read: its text fits after "no Python frames for FILE: ", and any
 * further line says what to do. */
BcInterpreter *bc_interpreter_find(BcBinary *binary, GError **error);
void bc_interpreter_free(BcInterpreter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcInterpreter, bc_interpreter_free)

/* `bias` is what the process adds to the file's addresses. */
struct bc_python_process bc_interpreter_place(const BcInterpreter *self, uint64_t bias);

/* A program that is linked with libpython may hold the live copies of the library's variables. This
 * corrects `python` for them. `bias` is the program's. */
void bc_interpreter_follow_copies(BcBinary *program, uint64_t bias,
                                  struct bc_python_process *python);

/* These take an ELF virtual address, as in a frame: a pc, or a return address less one. The first
 * call searches the file's code, for some milliseconds. If that is over 256 MiB, or was rewritten,
 * only the eval loop's main part is known. */

/* Whether it is in _PyEval_EvalFrameDefault, or a part that the compiler split from it. */
bool bc_interpreter_evaluates_at(const BcInterpreter *self, uint64_t address);

/* Whether it is inside a call that waits on one of the GIL's conditions or for its mutex. */
bool bc_interpreter_awaits_gil_at(const BcInterpreter *self, uint64_t address);
