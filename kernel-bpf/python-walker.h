/* The state of a walk of CPython's frames, and what the walk needs from its host.
 *
 * The walk is written once, in python-walk.h and the headers that it includes, for two hosts: BPF
 * and the collector's reader. BPF's verifier shapes it. A loop's body is a PYTHON_STEP, which is
 * checked once and not at each turn, and which can take no pointer. So all state is in one struct,
 * found through a handle. Returns are dear under some mitigations, so all else is inlined. */
#pragma once

#include "kernel-bpf/python-records.h"

#ifdef __bpf__
typedef __u32 python_handle;
#define PYTHON_STEP __noinline
#define PYTHON_INLINE static __always_inline
/* Keeps the compiler from dropping or moving a check that only the verifier needs. */
#define PYTHON_OPAQUE(value) barrier_var(value)
#else
typedef void *python_handle;
#define PYTHON_STEP static
#define PYTHON_INLINE static inline
#define PYTHON_OPAQUE(value) (void)(value)
#endif

#define PYTHON_PAGE_BYTES 4096ULL /* the smallest */
#define PYTHON_STRUCT_BYTES 256
#define PYTHON_TEXT_WORDS (BC_PYTHON_TEXT_BYTES / 8)
#define PYTHON_WINDOW_BYTES 1024
#define PYTHON_MEMOS 256

/* Within one walk, an address holds one object. */
struct python_memo {
    __u64 address;
    __u64 key;
    __u32 walk_number;
    __s32 first_traceable_offset;
};

struct python_walker {
    /* The host sets these two before a walk, and keeps `thread` for the next. */
    struct bc_python_process python;
    struct bc_python_thread thread;

    __u64 interpreter, next_interpreter, next_state;
    __u32 states_left;
    __u32 is_torn; /* part of the list of states was not seen */

    __u64 frame;
    __u64 window_at, window_bytes;
    __u32 frame_bytes, code_bytes;
    __u32 walk_number;
    struct python_memo memos[PYTHON_MEMOS];
    __u64 hash, key;
    __u64 file, file_hash;
    struct bc_python_span span;

    __u8 fields[PYTHON_STRUCT_BYTES + 8]; /* the start of the struct last read */
    __u8 window[PYTHON_WINDOW_BYTES + PYTHON_STRUCT_BYTES + 8]; /* on several frames */
    __u64 text[2 * PYTHON_TEXT_WORDS];
    struct bc_python_stack_record stack; /* the result; its head is the host's */
};

/* The host defines these. The first two may return NULL. */
PYTHON_INLINE struct python_walker *python_walker_of(python_handle handle);
PYTHON_INLINE struct bc_python_code_record *python_code_record_of(python_handle handle);
PYTHON_INLINE int python_read(struct python_walker *w, void *to, __u64 bytes, __u64 address);
PYTHON_INLINE int python_is_known(struct python_walker *w, __u64 key);
PYTHON_INLINE int python_make_known(struct python_walker *w, struct bc_python_code_record *code,
                                    __u64 bytes);

/* Like all else that reads, these return whether they could. */

PYTHON_INLINE int python_read_word(struct python_walker *w, __u64 *word, __u64 address)
{
    return python_read(w, word, sizeof *word, address);
}

PYTHON_INLINE int python_read_fields(struct python_walker *w, __u64 bytes, __u64 address)
{
    PYTHON_OPAQUE(bytes);
    return bytes <= sizeof w->fields && python_read(w, w->fields, bytes, address);
}

/* How much of a struct to read, so as to have that field too. */
PYTHON_INLINE __u32 python_reach(__u32 bytes, __u16 offset)
{
    const __u32 end = (offset + 8U) & ~7U;
    return offset != BC_PYTHON_ABSENT && end > bytes ? end : bytes;
}

PYTHON_INLINE __u64 python_word(const __u8 *fields, __u16 offset)
{
    return *(const __u64 *)(fields + (offset & (PYTHON_STRUCT_BYTES - 8)));
}

PYTHON_INLINE __s32 python_int(const __u8 *fields, __u16 offset)
{
    return *(const __s32 *)(fields + (offset & (PYTHON_STRUCT_BYTES - 4)));
}

PYTHON_INLINE __u8 python_byte(const __u8 *fields, __u16 offset)
{
    return fields[offset & (PYTHON_STRUCT_BYTES - 1)];
}
