/* The table of CPython's layouts. tests/unit/python checks it against each version's headers. */
#pragma once

#include "kernel-bpf/python-layout.h"

#include <stdint.h>

#define BC_PYTHON_OLDEST_MINOR 6
#define BC_PYTHON_NEWEST_MINOR 13

typedef struct {
    struct bc_python_layout layout;

    /* Each type's tp_basicsize, which tells the usual build from one with other fields. */
    uint16_t code_bytes;
    uint16_t frame_bytes;
    uint16_t string_bytes;
} BcPythonRelease;

/* Of the final releases of 3.`minor`, or NULL. x86-64 and ARM64 agree on all these offsets. */
const BcPythonRelease *bc_python_release(unsigned minor);

/* The same layout, corrected for a build whose _PyRuntime has this size. */
struct bc_python_layout bc_python_release_layout(const BcPythonRelease *self,
                                                 uint64_t runtime_bytes);
