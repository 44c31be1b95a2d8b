/* Finding a thread's PyThreadState, and the holder of the GIL.
 *
 * Thread-local storage differs with each C library and way of linking. So the interpreters' lists
 * are searched for a state whose pthread_t points at the thread's id. A state's own
 * native_thread_id is only a fallback: it is new in 3.11, and a fork can leave it stale. */
#pragma once

#include "kernel-bpf/python-walker.h"

/* Where struct pthread has the thread's id. musl moved it in 1.2.2. */
#if defined(BC_ARCH_ARM64) || defined(__aarch64__)
#define PYTHON_GLIBC_TID 208
#define PYTHON_MUSL_TID 32
#else
#define PYTHON_GLIBC_TID 720
#define PYTHON_MUSL_TID 48
#endif
#define PYTHON_OLD_MUSL_TID 56
#define PYTHON_NATIVE_ID 1 /* in place of an offset */

#define PYTHON_LARGEST_TID (4 << 20)
#define PYTHON_STATE_BATCH 64
#define PYTHON_MAX_STATES (PYTHON_STATE_BATCH * PYTHON_STATE_BATCH)

/* A thread that keeps having no frames is probably native. A state made for it would be at the head
 * of the list, so it mostly looks only there. */
#define PYTHON_NEWEST_STATES 8
#define PYTHON_PATIENT_MISSES 4
#define PYTHON_MISSES_PER_SEARCH 16

/* Leaves its fields in the walker. */
PYTHON_INLINE int python_read_state(struct python_walker *w, __u64 state, __u64 interpreter)
{
    const struct bc_python_layout *layout = &w->python.layout;
    __u32 bytes = python_reach(0, layout->thread_id);
    bytes = python_reach(bytes, layout->thread_native_id);
    bytes = python_reach(bytes, layout->thread_frame);
    return python_read_fields(w, bytes, state) &&
           python_word(w->fields, layout->thread_interpreter) == interpreter;
}

/* These three are about the state last read. */

PYTHON_INLINE __u32 python_state_tid(struct python_walker *w, __u16 tid_offset)
{
    const struct bc_python_layout *layout = &w->python.layout;
    __u32 tid;
    if (tid_offset == PYTHON_NATIVE_ID)
        return layout->thread_native_id == BC_PYTHON_ABSENT
                   ? 0
                   : python_word(w->fields, layout->thread_native_id);
    return python_read(w, &tid, sizeof tid, python_word(w->fields, layout->thread_id) + tid_offset)
               ? tid
               : 0;
}

/* Returns 0 for another thread's state. */
PYTHON_INLINE __u16 python_own_tid_offset(struct python_walker *w)
{
    const __u32 tid = w->thread.ns_tid;
    if (python_state_tid(w, PYTHON_GLIBC_TID) == tid)
        return PYTHON_GLIBC_TID;
    if (python_state_tid(w, PYTHON_MUSL_TID) == tid)
        return PYTHON_MUSL_TID;
    if (python_state_tid(w, PYTHON_OLD_MUSL_TID) == tid)
        return PYTHON_OLD_MUSL_TID;
    return python_state_tid(w, PYTHON_NATIVE_ID) == tid ? PYTHON_NATIVE_ID : 0;
}

PYTHON_INLINE __u64 python_state_frame(struct python_walker *w)
{
    const struct bc_python_layout *layout = &w->python.layout;
    __u64 frame = python_word(w->fields, layout->thread_frame);
    if (!frame || layout->cframe_current_frame == BC_PYTHON_ABSENT ||
        python_read_word(w, &frame, frame + layout->cframe_current_frame))
        return frame;
    w->is_torn = 1;
    return 0;
}

PYTHON_INLINE int python_enter_next_interpreter(struct python_walker *w)
{
    const struct bc_python_layout *layout = &w->python.layout;
    w->interpreter = w->next_interpreter;
    if (!w->interpreter)
        return 0;
    if (python_read_word(w, &w->next_state, w->interpreter + layout->interpreter_threads_head) &&
        python_read_word(w, &w->next_interpreter, w->interpreter + layout->interpreter_next))
        return 1;
    w->is_torn = 1;
    return 0;
}

/* Returns whether to go on. A thread can own several states. One made for a thread that it is
 * starting has no frame. Of those in different interpreters, the oldest, which comes last, has the
 * outer frames. */
PYTHON_STEP int bc_python_try_state(python_handle handle)
{
    struct python_walker *w = python_walker_of(handle);
    if (!w)
        return 0;
    const __u64 state = w->next_state;
    if (!state)
        return python_enter_next_interpreter(w);
    if (!w->states_left--)
        return 0;
    w->next_state = 0;
    if (!python_read_state(w, state, w->interpreter)) {
        w->is_torn = 1;
        return 1;
    }

    const __u16 tid_offset = python_own_tid_offset(w);
    const __u64 frame = tid_offset ? python_state_frame(w) : 0;
    if (frame || (tid_offset && !w->thread.state)) {
        w->thread.state = state;
        w->thread.interpreter = w->interpreter;
        w->thread.tid_offset = tid_offset;
        w->frame = frame;
    }
    if (!frame)
        w->next_state = python_word(w->fields, w->python.layout.thread_next);
    return 1;
}

PYTHON_STEP int bc_python_try_states(python_handle handle)
{
    for (int i = 0; i < PYTHON_STATE_BATCH; i++)
        if (!bc_python_try_state(handle))
            return 0;
    return 1;
}

/* Returns whether it came to an end. */
PYTHON_STEP int bc_python_search_states(python_handle handle)
{
    for (int i = 0; i < PYTHON_MAX_STATES / PYTHON_STATE_BATCH; i++)
        if (!bc_python_try_states(handle))
            return 1;
    return 0;
}

/* Sets the walker's frame to the thread's innermost, or to 0. Returns whether that is sure. */
PYTHON_STEP int bc_python_find_frame(python_handle handle)
{
    struct python_walker *w = python_walker_of(handle);
    if (!w)
        return 0;
    struct bc_python_thread *thread = &w->thread;
    w->frame = 0;
    w->is_torn = 0;
    if (thread->state && python_read_state(w, thread->state, thread->interpreter) &&
        python_state_tid(w, thread->tid_offset) == thread->ns_tid)
        w->frame = python_state_frame(w);
    else
        thread->state = 0;

    if (!w->frame) {
        const __u16 head = w->python.layout.runtime_interpreters_head;
        const int is_thorough = thread->misses < PYTHON_PATIENT_MISSES ||
                                thread->misses % PYTHON_MISSES_PER_SEARCH == 0;
        w->states_left = is_thorough ? PYTHON_MAX_STATES : PYTHON_NEWEST_STATES;
        w->next_state = 0;
        if (!python_read_word(w, &w->next_interpreter,
                              w->python.runtime + (head == BC_PYTHON_ABSENT ? 0 : head)) ||
            !bc_python_search_states(handle))
            w->is_torn = 1;
    }
    thread->misses = w->frame ? 0 : thread->misses + 1;
    return w->frame || !w->is_torn;
}

PYTHON_INLINE __u64 python_holder_state(struct python_walker *w)
{
    const struct bc_python_layout *layout = &w->python.layout;
    __u64 gil = w->python.runtime + layout->runtime_gil;
    __u64 state;
    __s32 locked;
    if (layout->gil_last_holder == BC_PYTHON_ABSENT)
        return python_read_word(w, &state, w->python.current_thread) ? state : 0;
    if (layout->interpreter_gil != BC_PYTHON_ABSENT) {
        if (!python_read_word(w, &gil, w->thread.interpreter + layout->interpreter_gil))
            return 0;
    } else if (layout->runtime_gil == BC_PYTHON_ABSENT) {
        return 0;
    }
    return python_read(w, &locked, sizeof locked, gil + layout->gil_locked) && locked == 1 &&
                   python_read_word(w, &state, gil + layout->gil_last_holder)
               ? state
               : 0;
}

/* After bc_python_find_frame(). Returns the id of another thread, or 0. */
PYTHON_STEP int bc_python_find_gil_holder(python_handle handle)
{
    struct python_walker *w = python_walker_of(handle);
    if (!w || !w->thread.state)
        return 0;
    const __u64 state = python_holder_state(w);
    if (!state || state == w->thread.state || !python_read_state(w, state, w->thread.interpreter))
        return 0;
    const __u32 tid = python_state_tid(w, w->thread.tid_offset);
    return tid != w->thread.ns_tid && tid <= PYTHON_LARGEST_TID ? tid : 0;
}
