/* Walks a thread's Python frames, in CPython 3.6 to 3.13. See python-walker.h for how to host it.
 *
 * A frame costs at most one read, and the first of each function two or three more. Whatever cannot
 * be read, or is not what it should be, fails the whole walk. */
#pragma once

#include "kernel-bpf/python-codes.h"
#include "kernel-bpf/python-threads.h"

/* Each frame that is kept can come with two that are not: the start of a C call, and of __init__.
 */
#define PYTHON_FRAME_BATCH 64
#define PYTHON_MAX_STEPS (3 * BC_PYTHON_RECORD_FRAMES + PYTHON_FRAME_BATCH)

#define PYTHON_INSTRUCTION_BYTES 2

PYTHON_INLINE int python_add_frame(struct python_walker *w, __u64 key, __s32 offset, int entry)
{
    __u64 index = w->stack.n_frames;
    PYTHON_OPAQUE(index);
    if (index >= BC_PYTHON_RECORD_FRAMES)
        return BC_PYTHON_WALK_TOO_DEEP;
    w->stack.frames[index] = (struct bc_python_frame){key, offset, entry};
    w->stack.n_frames++;
    return BC_PYTHON_WALK_GOING;
}

/* For a frame that is not shown, at which a C call of the evaluation loop began. */
PYTHON_INLINE int python_close_call(struct python_walker *w)
{
    __u64 last = w->stack.n_frames - 1ULL;
    PYTHON_OPAQUE(last);
    if (last >= BC_PYTHON_RECORD_FRAMES || w->stack.frames[last].entry)
        return python_add_frame(w, 0, 0, BC_PYTHON_ENTRY);
    w->stack.frames[last].entry = BC_PYTHON_ENTRY;
    return BC_PYTHON_WALK_GOING;
}

PYTHON_INLINE __s32 python_instruction_offset(const struct python_walker *w, const __u8 *frame,
                                              __u64 code)
{
    const struct bc_python_layout *layout = &w->python.layout;
    if (layout->code_instructions != BC_PYTHON_ABSENT)
        return python_word(frame, layout->frame_instruction) - code - layout->code_instructions;
    const __u32 last = python_int(frame, layout->frame_instruction);
    return layout->minor == 10 ? last * PYTHON_INSTRUCTION_BYTES : last;
}

PYTHON_INLINE struct python_memo *python_memo_of(struct python_walker *w, __u64 code)
{
    return &w->memos[python_mix(0, code) % PYTHON_MEMOS];
}

/* Leaves the code's fields in the walker, and a memo with no key yet. */
PYTHON_INLINE int python_read_code(struct python_walker *w, __u64 code, struct python_memo *memo)
{
    const struct bc_python_layout *layout = &w->python.layout;
    if (!python_read_fields(w, w->code_bytes, code) ||
        python_word(w->fields, layout->object_type) != w->python.code_type)
        return 0;
    const __u32 first_traceable = python_int(w->fields, layout->code_first_traceable);
    *memo =
        (struct python_memo){code, 0, w->walk_number, first_traceable * PYTHON_INSTRUCTION_BYTES};
    return 1;
}

PYTHON_INLINE int python_take_frame(python_handle handle, struct python_walker *w, __u64 code,
                                    __s32 offset, int entry, int may_be_incomplete)
{
    struct python_memo *memo = python_memo_of(w, code);
    const int is_new = memo->address != code || memo->walk_number != w->walk_number || !memo->key;
    if (is_new && !python_read_code(w, code, memo))
        return BC_PYTHON_WALK_FAILED;

    /* As in tracebacks. This also hides the frame that 3.13 puts under __init__. */
    if (may_be_incomplete && offset < memo->first_traceable_offset)
        return entry ? python_close_call(w) : BC_PYTHON_WALK_GOING;

    if (!memo->key) {
        if (!bc_python_identify_code(handle))
            return BC_PYTHON_WALK_FAILED;
        memo->key = w->key;
    }
    return python_add_frame(w, memo->key, offset, entry);
}

/* Returns the fields of the walker's frame, or NULL. From 3.11 most frames lie end to end, each
 * above its caller's, and one read gets several. */
PYTHON_INLINE const __u8 *python_read_frame(struct python_walker *w)
{
    const __u64 frame = w->frame;
    __u64 offset = frame - w->window_at;
    if (offset < w->window_bytes && offset + w->frame_bytes <= w->window_bytes) {
        PYTHON_OPAQUE(offset);
        return w->window + offset % PYTHON_WINDOW_BYTES;
    }
    if (!python_read_fields(w, w->frame_bytes, frame))
        return 0;

    const __u64 previous = python_word(w->fields, w->python.layout.frame_previous);
    if (w->python.layout.frame_owner != BC_PYTHON_ABSENT &&
        frame - previous < PYTHON_WINDOW_BYTES / 2) {
        __u64 bytes = frame - (previous & -PYTHON_PAGE_BYTES);
        PYTHON_OPAQUE(bytes);
        if (bytes > PYTHON_WINDOW_BYTES)
            bytes = PYTHON_WINDOW_BYTES;
        w->window_at = frame - bytes;
        w->window_bytes = python_read(w, w->window, bytes, w->window_at) ? bytes : 0;
    }
    return w->fields;
}

/* For the outermost frame of a call. While it calls Python directly, its stack's top is saved too.
 */
PYTHON_INLINE int python_entry_of(const struct python_walker *w, const __u8 *frame)
{
    const struct bc_python_layout *layout = &w->python.layout;
    __u64 callee = w->stack.n_frames - 1ULL;
    PYTHON_OPAQUE(callee);
    if (layout->frame_stack_top == BC_PYTHON_ABSENT || callee >= BC_PYTHON_RECORD_FRAMES ||
        !w->stack.frames[callee].entry)
        return BC_PYTHON_ENTRY;
    const __s32 running = layout->minor == 9 ? 0 : -1;
    return python_int(frame, layout->frame_stack_top) == running ? BC_PYTHON_ENTRY
                                                                 : BC_PYTHON_PAUSED_ENTRY;
}

PYTHON_STEP int bc_python_walk_frame(python_handle handle)
{
    struct python_walker *w = python_walker_of(handle);
    if (!w)
        return BC_PYTHON_WALK_FAILED;
    const struct bc_python_layout *layout = &w->python.layout;
    if (!w->frame)
        return BC_PYTHON_WALK_WHOLE;
    const __u8 *frame = python_read_frame(w);
    if (!frame)
        return BC_PYTHON_WALK_FAILED;
    w->frame = python_word(frame, layout->frame_previous);

    const __u64 code = python_word(frame, layout->frame_code);
    const __s32 offset = python_instruction_offset(w, frame, code);
    if (layout->frame_owner == BC_PYTHON_ABSENT)
        return python_take_frame(handle, w, code, offset, python_entry_of(w, frame), 0);

    const __u8 owner = python_byte(frame, layout->frame_owner);
    if (owner == layout->owned_by_c_stack)
        return python_close_call(w);
    const int is_entry =
        layout->frame_is_entry != BC_PYTHON_ABSENT && python_byte(frame, layout->frame_is_entry);
    return python_take_frame(handle, w, code, offset,
                             is_entry ? python_entry_of(w, frame) : BC_PYTHON_NO_ENTRY,
                             owner != layout->owned_by_generator);
}

PYTHON_STEP int bc_python_walk_frames(python_handle handle)
{
    for (int i = 0; i < PYTHON_FRAME_BATCH; i++) {
        const int outcome = bc_python_walk_frame(handle);
        if (outcome != BC_PYTHON_WALK_GOING)
            return outcome;
    }
    return BC_PYTHON_WALK_GOING;
}

PYTHON_STEP int bc_python_walk_all_frames(python_handle handle)
{
    for (int i = 0; i < PYTHON_MAX_STEPS / PYTHON_FRAME_BATCH; i++) {
        const int outcome = bc_python_walk_frames(handle);
        if (outcome != BC_PYTHON_WALK_GOING)
            return outcome;
    }
    return BC_PYTHON_WALK_FAILED;
}

PYTHON_STEP int bc_python_begin_walk(python_handle handle)
{
    struct python_walker *w = python_walker_of(handle);
    if (!w)
        return 0;
    const struct bc_python_layout *layout = &w->python.layout;
    w->walk_number++;
    w->file = 0;
    w->window_bytes = 0;
    w->stack.n_frames = 0;

    /* In every version, the other fields that are used come before one of these. */
    w->frame_bytes = python_reach(python_reach(0, layout->frame_instruction), layout->frame_owner);
    w->code_bytes =
        python_reach(python_reach(0, layout->code_line_table), layout->code_first_traceable);
    return bc_python_find_frame(handle);
}

/* Fills the walker's stack record, but for its head. */
PYTHON_INLINE void python_walk(python_handle handle, struct python_walker *w, int wants_gil_holder)
{
    w->stack.outcome =
        bc_python_begin_walk(handle) ? bc_python_walk_all_frames(handle) : BC_PYTHON_WALK_FAILED;
    w->stack.gil_holder = wants_gil_holder ? bc_python_find_gil_holder(handle) : 0;
    if (w->stack.outcome == BC_PYTHON_WALK_FAILED) {
        w->stack.n_frames = 0;
        w->thread.state = 0;
    }
}
