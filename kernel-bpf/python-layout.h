/* Where a CPython keeps what a stack is made of. target/python/versions has the table. */
#pragma once

#include <linux/types.h>

#define BC_PYTHON_ABSENT 0xffff /* this version has no such field */

/* Byte offsets, named after CPython's own structs and fields. */
struct bc_python_layout {
    __u16 minor; /* the 11 of 3.11 */

    __u16 runtime_interpreters_head; /* from 3.7 */
    __u16 runtime_gil;               /* 3.7 to 3.11: the struct itself */
    __u16 interpreter_next;
    __u16 interpreter_threads_head;
    __u16 interpreter_gil; /* from 3.12: a pointer */
    __u16 gil_last_holder;
    __u16 gil_locked;

    __u16 thread_next;
    __u16 thread_interpreter;
    __u16 thread_id;        /* its pthread_t */
    __u16 thread_native_id; /* from 3.11 */
    __u16 thread_frame;     /* in 3.11 and 3.12 it leads to a _PyCFrame */
    __u16 cframe_current_frame;

    __u16 frame_previous;
    __u16 frame_code;
    __u16 frame_instruction; /* f_lasti, an int, until 3.10; then prev_instr or instr_ptr */
    __u16 frame_stack_top; /* 3.9 to 3.11: 0 in 3.9, and later -1, while the loop runs the frame */
    __u16 frame_is_entry;  /* 3.11 */
    __u16 frame_owner;     /* from 3.11 */
    __u16 owned_by_generator;
    __u16 owned_by_c_stack; /* from 3.12: the owner of the frame that starts each C call */

    __u16 object_type;
    __u16 code_name;
    __u16 code_filename;
    __u16 code_first_line;
    __u16 code_line_table;      /* co_lnotab until 3.9 */
    __u16 code_instructions;    /* from 3.11: co_code_adaptive */
    __u16 code_first_traceable; /* from 3.11 */

    __u16 bytes_size;
    __u16 bytes_data;
    __u16 string_length;
    __u16 string_hash;
    __u16 string_state;
    __u16 string_ascii_data;
    __u16 string_compact_data;
};

/* One process's interpreter. The addresses are the process's own. */
struct bc_python_process {
    struct bc_python_layout layout;
    __u64 runtime;        /* _PyRuntime; in 3.6 the variable interp_head */
    __u64 current_thread; /* 3.6: _PyThreadState_Current, the GIL's holder */
    __u64 code_type;      /* PyCode_Type */
};
