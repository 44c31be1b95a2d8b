/* What a walk of Python frames yields: frames that name their code by a key, and what keys mean. */
#pragma once

#include "kernel-bpf/python-layout.h"
#include "kernel-bpf/record.h"

#define BC_PYTHON_RECORD_FRAMES 1024
#define BC_PYTHON_TEXT_BYTES 1024        /* of a longer name or path, the end is kept */
#define BC_PYTHON_TABLE_BYTES (28 << 10) /* beyond it, instructions have no line */

#define BC_MAX_PYTHONS 8192

/* BPF sends a key's meaning again in each period of this length, so the collector may forget it. */
#define BC_PYTHON_PERIOD_SHIFT 32 /* of nanoseconds */

/* The value of the `pythons` map, whose key is the pid. */
struct bc_python_entry {
    struct bc_python_process python;
    __u64 has_met_exec;
};

enum bc_python_outcome {
    BC_PYTHON_WALK_GOING,
    BC_PYTHON_WALK_WHOLE,
    BC_PYTHON_WALK_TOO_DEEP,
    BC_PYTHON_WALK_FAILED,
};

enum bc_python_entry_kind {
    BC_PYTHON_NO_ENTRY,
    BC_PYTHON_ENTRY,        /* the outermost frame of a C call of the evaluation loop */
    BC_PYTHON_PAUSED_ENTRY, /* or of none: see `is_paused` in BcPythonFrame */
};

struct bc_python_frame {
    __u64 key;    /* 0 for a C call of the evaluation loop with no function under way */
    __s32 offset; /* of the instruction, in bytes */
    __u32 entry;  /* enum bc_python_entry_kind */
};

/* For the next stack record with the same time and detail. The frames, leaf first, end with it. */
struct bc_python_stack_record {
    struct bc_record head;
    __u32 gil_holder;
    __u16 n_frames;
    __u16 outcome;
    struct bc_python_frame frames[BC_PYTHON_RECORD_FRAMES];
};

/* The characters of a str, or the bytes of a bytes. */
struct bc_python_span {
    __u64 address;
    __u32 bytes;
    __u16 width; /* of a character */
    __u16 is_cut;
};

/* Precedes the use of its key. `data` has the name, the file and the line table, end to end. */
struct bc_python_code_record {
    struct bc_record head;
    __u64 key;
    __u32 minor;
    __u32 first_line;
    struct bc_python_span name, file, table;
    __u8 data[2 * BC_PYTHON_TEXT_BYTES + BC_PYTHON_TABLE_BYTES];
};
