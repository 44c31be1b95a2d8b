#include "target/python/versions/layouts.h"

#include <stddef.h>

#define NO BC_PYTHON_ABSENT

/* Until 3.7.3 the collector's list heads were less aligned, and all after them came earlier. */
#define EARLY_3_7_SHIFT_BYTES 88
#define EARLY_3_7_MAX_RUNTIME_BYTES 1440

/* A line for each field and a column for each version. */
/* clang-format off */
#define ROW(field, a, b, c, d, e, f, g, h) \
    [0].field = (a), [1].field = (b), [2].field = (c), [3].field = (d), \
    [4].field = (e), [5].field = (f), [6].field = (g), [7].field = (h)

static const BcPythonRelease releases[BC_PYTHON_NEWEST_MINOR - BC_PYTHON_OLDEST_MINOR + 1] = {
    ROW(layout.minor,                        6,    7,    8,    9,   10,   11,   12,   13),

    ROW(layout.runtime_interpreters_head,   NO,   24,   32,   32,   32,   40,   40,  632),
    ROW(layout.runtime_gil,                 NO, 1264, 1152,  352,  352,  360,   NO,   NO),
    ROW(layout.interpreter_next,             0,    0,    0,    0,    0,    0,    0, 7264),
    ROW(layout.interpreter_threads_head,     8,    8,    8,    8,    8,   16,   72, 7344),
    ROW(layout.interpreter_gil,             NO,   NO,   NO,   NO,   NO,   NO,  384,   16),
    ROW(layout.gil_last_holder,             NO,    8,    8,    8,    8,    8,    8,    8),
    ROW(layout.gil_locked,                  NO,   16,   16,   16,   16,   16,   16,   16),

    ROW(layout.thread_next,                  8,    8,    8,    8,    8,    8,    8,    8),
    ROW(layout.thread_interpreter,          16,   16,   16,   16,   16,   16,   16,   16),
    ROW(layout.thread_id,                  152,  176,  176,  176,  176,  152,  136,  152),
    ROW(layout.thread_native_id,            NO,   NO,   NO,   NO,   NO,  160,  144,  160),
    ROW(layout.thread_frame,                24,   24,   24,   24,   24,   56,   56,   72),
    ROW(layout.cframe_current_frame,        NO,   NO,   NO,   NO,   NO,    8,    0,   NO),

    ROW(layout.frame_previous,              24,   24,   24,   24,   24,   48,    8,    8),
    ROW(layout.frame_code,                  32,   32,   32,   32,   32,   32,    0,    0),
    ROW(layout.frame_instruction,          120,  104,  104,  104,   96,   56,   56,   56),
    ROW(layout.frame_stack_top,             NO,   NO,   NO,   72,   80,   64,   NO,   NO),
    ROW(layout.frame_is_entry,              NO,   NO,   NO,   NO,   NO,   68,   NO,   NO),
    ROW(layout.frame_owner,                 NO,   NO,   NO,   NO,   NO,   69,   70,   70),
    ROW(layout.owned_by_generator,          NO,   NO,   NO,   NO,   NO,    1,    1,    1),
    ROW(layout.owned_by_c_stack,            NO,   NO,   NO,   NO,   NO,   NO,    3,    3),

    ROW(layout.object_type,                  8,    8,    8,    8,    8,    8,    8,    8),
    ROW(layout.code_name,                  104,  104,  112,  112,  112,  120,  120,  120),
    ROW(layout.code_filename,               96,   96,  104,  104,  104,  112,  112,  112),
    ROW(layout.code_first_line,             36,   36,   40,   40,   40,   72,   68,   68),
    ROW(layout.code_line_table,            112,  112,  120,  120,  120,  136,  136,  136),
    ROW(layout.code_instructions,           NO,   NO,   NO,   NO,   NO,  184,  192,  200),
    ROW(layout.code_first_traceable,        NO,   NO,   NO,   NO,   NO,  168,  176,  184),

    ROW(layout.bytes_size,                  16,   16,   16,   16,   16,   16,   16,   16),
    ROW(layout.bytes_data,                  32,   32,   32,   32,   32,   32,   32,   32),
    ROW(layout.string_length,               16,   16,   16,   16,   16,   16,   16,   16),
    ROW(layout.string_hash,                 24,   24,   24,   24,   24,   24,   24,   24),
    ROW(layout.string_state,                32,   32,   32,   32,   32,   32,   32,   32),
    ROW(layout.string_ascii_data,           48,   48,   48,   48,   48,   48,   40,   40),
    ROW(layout.string_compact_data,         72,   72,   72,   72,   72,   72,   56,   56),

    ROW(code_bytes,                        144,  144,  176,  176,  176,  184,  192,  200),
    ROW(frame_bytes,                       384,  368,  368,  368,  360,  120,  120,  136),
    ROW(string_bytes,                       80,   80,   80,   80,   80,   80,   64,   64),
};
/* clang-format on */

const BcPythonRelease *bc_python_release(unsigned minor)
{
    if (minor < BC_PYTHON_OLDEST_MINOR || minor > BC_PYTHON_NEWEST_MINOR)
        return NULL;
    return &releases[minor - BC_PYTHON_OLDEST_MINOR];
}

struct bc_python_layout bc_python_release_layout(const BcPythonRelease *self,
                                                 uint64_t runtime_bytes)
{
    struct bc_python_layout layout = self->layout;
    if (layout.minor == 7 && runtime_bytes <= EARLY_3_7_MAX_RUNTIME_BYTES)
        layout.runtime_gil -= EARLY_3_7_SHIFT_BYTES;
    return layout;
}
