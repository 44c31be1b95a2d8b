/* Taking the current thread's Python frames: BPF as the host of python-walk.h.
 *
 * What a code object's key means goes through the ring as well, ahead of its first use on each CPU.
 * So the collector needs no access to the process, which may have gone by then. */
#pragma once

#include "kernel-bpf/threads.bpf.h"

#include "kernel-bpf/python-walk.h"

#define KNOWN_KEYS 4096

/* The collector adds and removes entries. One that it never learns of is pushed out in time. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, BC_MAX_PYTHONS);
    __type(key, __u32);
    __type(value, struct bc_python_entry);
} pythons SEC(".maps");

/* Set by the collector with the first entry. Until then a stack costs no look-up. */
int has_pythons;

/* A sample can interrupt the other programs, so it has a walker of its own: a handle is whether the
 * stack is a sample's. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 2);
    __type(key, python_handle);
    __type(value, struct python_walker);
} python_walkers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 2);
    __type(key, python_handle);
    __type(value, struct bc_python_code_record);
} python_codes SEC(".maps");

/* The keys that this CPU has explained, each mixed with the period in which it did. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64[KNOWN_KEYS]);
} python_keys SEC(".maps");

PYTHON_INLINE struct python_walker *python_walker_of(python_handle handle)
{
    return bpf_map_lookup_elem(&python_walkers, &handle);
}

PYTHON_INLINE struct bc_python_code_record *python_code_record_of(python_handle handle)
{
    return bpf_map_lookup_elem(&python_codes, &handle);
}

PYTHON_INLINE int python_read(struct python_walker *w, void *to, __u64 bytes, __u64 address)
{
    return bpf_probe_read_user(to, bytes, (void *)address) == 0;
}

static __always_inline __u64 *known_mark_of(__u64 key)
{
    const __u32 zero = 0;
    __u64 *marks = bpf_map_lookup_elem(&python_keys, &zero);
    return marks ? &marks[(key >> 32) % KNOWN_KEYS] : 0;
}

static __always_inline __u64 current_mark(const struct python_walker *w, __u64 key)
{
    return key ^ w->stack.head.time_ns >> BC_PYTHON_PERIOD_SHIFT;
}

PYTHON_INLINE int python_is_known(struct python_walker *w, __u64 key)
{
    const __u64 *mark = known_mark_of(key);
    return mark && *mark == current_mark(w, key);
}

/* Like copies of stacks, these never take the room that switches and samples need. */
PYTHON_INLINE int python_make_known(struct python_walker *w, struct bc_python_code_record *code,
                                    __u64 bytes)
{
    struct bc_cpu *cpu = this_cpu();
    void *ring = this_ring();
    __u64 *mark = known_mark_of(code->key);
    code->head = w->stack.head;
    code->head.type = BC_RECORD_PYTHON_CODE;
    PYTHON_OPAQUE(bytes);
    if (!cpu || !ring || !mark || bytes > sizeof *code ||
        bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > settings.ring_bytes / 8 * 7 ||
        bpf_ringbuf_output(ring, code, bytes, BPF_RB_NO_WAKEUP) != 0)
        return 0;
    count_sent(cpu, bytes);
    *mark = current_mark(w, code->key);
    return 1;
}

/* Call it just before the native stack is sent. */
static __always_inline void send_python_stack(struct bc_cpu *cpu, struct bc_thread *thread,
                                              enum bc_stack_purpose purpose, __u64 time_ns)
{
    if (!settings.may_read_user || settings.backtrace == BC_BACKTRACE_NONE || !has_pythons)
        return;
    const python_handle handle = purpose == BC_STACK_OF_SAMPLE;
    const struct bc_python_entry *entry = bpf_map_lookup_elem(&pythons, &thread->pid);
    struct python_walker *w = entry ? python_walker_of(handle) : 0;
    if (!w)
        return;
    if (!thread->python.ns_tid)
        thread->python.ns_tid = innermost_tid(bpf_get_current_task());
    w->python = entry->python;
    w->thread = thread->python;
    w->stack.head = (struct bc_record){BC_RECORD_PYTHON_STACK, purpose, thread->tid, time_ns};
    python_walk(handle, w, purpose == BC_STACK_OF_BLOCKING || purpose == BC_STACK_OF_RESUMING);
    thread->python = w->thread;

    __u64 bytes = __builtin_offsetof(struct bc_python_stack_record, frames) +
                  w->stack.n_frames * sizeof(struct bc_python_frame);
    barrier_var(bytes);
    if (bytes <= sizeof w->stack)
        send(cpu, &w->stack.head, bytes);
}

static __always_inline void inherit_python(__u32 parent_pid, __u32 pid)
{
    if (!has_pythons)
        return;
    const struct bc_python_entry *entry = bpf_map_lookup_elem(&pythons, &parent_pid);
    if (entry && !entry->has_met_exec)
        bpf_map_update_elem(&pythons, &pid, entry, BPF_ANY);
    else
        bpf_map_delete_elem(&pythons, &pid);
}

/* An exec maps the new program before its tracepoint, so the entry may already be the new image's,
 * and has to stay. The old image's yields no frames, as the walk checks all that it reads, and the
 * collector soon removes it. */
static __always_inline void doubt_python(struct bc_thread *thread)
{
    __builtin_memset(&thread->python, 0, sizeof thread->python);
    struct bc_python_entry *entry = bpf_map_lookup_elem(&pythons, &thread->pid);
    if (entry)
        entry->has_met_exec = 1;
}
