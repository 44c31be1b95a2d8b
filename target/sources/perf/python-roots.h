/* Tells which readings of a running thread's Python frames have probably lost their outer ones.
 *
 * A frame that returns or yields while it is read drops its link to its caller, and so looks like
 * the thread's first. A thread's true first function is seldom one that Python code calls. */
#pragma once

#include "target/stream/python-trace.h"

/* All zeros is its start. */
typedef struct {
    uint64_t callees[4096]; /* the functions lately seen to have a caller, by their ids' low bits */
} BcPerfPythonRoots;

/* It learns from each trace. A doubted one can still be true. */
bool bc_perf_python_roots_doubt(BcPerfPythonRoots *self, const BcPythonTrace *trace);
