/* A thread's Python frames, as they go with a stack event: one block, with its own text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BC_MAX_PYTHON_FRAMES 1024

typedef enum {
    BC_PYTHON_WHOLE,
    BC_PYTHON_TOO_DEEP, /* it has the inner frames */
    BC_PYTHON_FAILED,   /* it has none */
} BcPythonEnd;

typedef struct {
    /* bc_python_function_id(); or 0 for no function, in a C call that has none under way. */
    uint64_t function;
    uint32_t name_at; /* of UTF-8 with a NUL, from the start of the trace */
    uint32_t file_at;
    uint32_t first_line;
    uint32_t line : 30;    /* 0 where it is not known */
    uint32_t is_entry : 1; /* the outermost of one C call of the evaluation loop */

    /* An entry that the loop is not running. Either a trace function is, or it is a generator that
     * throw() passes through, which has no call of its own. */
    uint32_t is_paused : 1;
} BcPythonFrame;

typedef struct {
    uint32_t bytes;      /* of the whole block, a multiple of 8 */
    uint32_t gil_holder; /* another thread, by its id in its own pid namespace; or 0 */
    uint32_t n_frames;
    uint8_t end;            /* BcPythonEnd */
    bool is_approximate;    /* it was not read at the time of the native stack */
    bool may_lack_root;     /* so it holds only if it has a group for each native call */
    BcPythonFrame frames[]; /* leaf first; the text follows */
} BcPythonTrace;

static inline const char *bc_python_trace_text(const BcPythonTrace *self, uint32_t at)
{
    return (const char *)self + at;
}

/* The same in every process that has the function, and never 0. */
uint64_t bc_python_function_id(const char *name, const char *file, uint32_t first_line);
