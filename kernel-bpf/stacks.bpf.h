/* Taking the current thread's stack.
 *
 * The user part is unwound with the rule table: a hash look-up and a read for each frame. On
 * meeting an address without a rule, the stack's bytes are sent instead; the collector unwinds
 * those and adds the rules that it used. So no table is loaded ahead, and no early stack is lost.
 */
#pragma once

#include "kernel-bpf/go.bpf.h"

/* A walk that got this far up the stack is handed over where it stopped, not from the start. */
#define MIDWAY_BYTES (64 << 10)
#define LARGEST_STACK_BYTES (64 << 20)
#define RED_ZONE_BYTES 128
#define BELOW_TOP_BYTES (256 << 10)
#define UNKNOWN_END (~0ULL)

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, BC_RULE_BUCKETS);
    __type(key, __u32);
    __type(value, struct bc_rule_bucket);
} rules SEC(".maps");

/* A read costs about the same whatever its size, and most frames are small. */
static __always_inline int read_stack(struct scratch *s, __u64 *value, __u64 address)
{
    if (address % 8)
        return read_user_u64(value, address);
    if (address - s->window_at >= s->window_bytes) {
        __u64 bytes = BC_PIECE_BYTES - address % BC_PIECE_BYTES;
        barrier_var(bytes);
        if (bytes > WINDOW_BYTES)
            bytes = WINDOW_BYTES;
        s->window_at = address;
        s->window_bytes = bpf_probe_read_user(s->window, bytes, (void *)address) == 0 ? bytes : 0;
    }
    *value = s->window[(address - s->window_at) / 8 % (WINDOW_BYTES / 8)];
    return s->window_bytes != 0;
}

static __always_inline __u64 find_step(__u64 tag)
{
    const __u32 index = bc_rule_bucket_of(tag);
    const volatile struct bc_rule_bucket *bucket = bpf_map_lookup_elem(&rules, &index);
    for (int way = 0; bucket && way < BC_RULE_WAYS; way++) {
        const __u64 step = bucket->ways[way].step;
        if ((bucket->ways[way].check ^ step) == tag)
            return step;
    }
    return 0;
}

static __always_inline int step_over_signal(struct scratch *s)
{
    __u64 pc, sp, fp;
    if (!read_user_u64(&pc, s->sp + SIGNAL_PC) || !read_user_u64(&sp, s->sp + SIGNAL_SP) ||
        !read_user_u64(&fp, s->sp + SIGNAL_FP))
        return 0;
#ifdef SIGNAL_LR
    read_user_u64(&s->lr, s->sp + SIGNAL_LR);
#endif
    read_user_u64(&s->g, s->sp + SIGNAL_G);
    s->has_turned = 1;
    s->pc = pc;
    s->sp = sp;
    s->fp = fp;
    return 1;
}

static __always_inline int step_over_call(struct scratch *s, union bc_step step)
{
    const __u64 cfa = (step.kind == BC_STEP_FROM_SP ? s->sp : s->fp) + step.cfa_offset;
    __u64 pc = s->lr;
    __u64 fp = s->fp;
    if ((cfa < s->sp && step.turn != BC_TURN_FAR_FRAME) ||
        (step.fp_offset && !read_stack(s, &fp, cfa + step.fp_offset)) ||
        (step.return_offset && !read_stack(s, &pc, cfa + step.return_offset)) || !pc)
        return 0;
    s->pc = pc & settings.address_mask;
    s->sp = cfa;
    s->fp = fp;
    s->lr = 0;
    if (step.turn == BC_TURN_INTERRUPTION)
        resume_interrupted(s);
    return 1;
}

/* These are global so that the verifier checks them once, not at each turn of their loops. */

__noinline int bc_walk_one_frame(__u32 slot)
{
    struct scratch *s = bpf_map_lookup_elem(&scratches, &slot);
    if (!s)
        return BC_WALK_HANDED_OVER;
    struct bc_stack_record *record = &s->stack;

    __u64 address = s->pc - 1 + record->pc_is_exact;
    const __u64 block = (address & -BC_RULE_BLOCK_BYTES) | BC_RULE_BLOCK_MARK;
    union bc_step step = {.bits = find_step(address ^ record->space)};
    if (!step.bits)
        step.bits = find_step(block ^ record->space);

    const int turn = step.turn ? bc_take_go_turn(slot, step.turn) : GO_STEP;
    if (turn == GO_LOST)
        return BC_WALK_HANDED_OVER;

    int walk = BC_WALK_GOING;
    if (step.kind == BC_STEP_ROOT || turn == GO_ROOT) {
        walk = BC_WALK_ROOT;
    } else if (step.kind == BC_STEP_NO_BINARY) {
        walk = BC_WALK_NO_BINARY;
    } else if (step.kind == BC_STEP_NO_RULE) {
        walk = BC_WALK_NO_RULE;
    } else if (step.kind == BC_STEP_SIGNAL) {
        address = s->pc; /* no call precedes the trampoline */
        if (!step_over_signal(s))
            return BC_WALK_HANDED_OVER;
    } else if (step.kind == BC_STEP_UNKNOWN || (turn == GO_STEP && !step_over_call(s, step))) {
        return BC_WALK_HANDED_OVER;
    }

    const __u64 index = (__u64)record->n_kernel + record->n_user;
    if (index >= BC_MAX_KERNEL_FRAMES + BC_MAX_USER_FRAMES)
        return BC_WALK_TOO_DEEP;
    record->words[index] = address;
    record->n_user++;
    record->step_sum += step.bits;
    record->pc_is_exact = step.kind == BC_STEP_SIGNAL || step.turn == BC_TURN_INTERRUPTION;
    return walk;
}

/* Returns whether to go on. */
__noinline int bc_copy_one_piece(__u32 slot)
{
    struct scratch *s = bpf_map_lookup_elem(&scratches, &slot);
    struct bc_cpu *cpu = this_cpu();
    void *ring = this_ring();
    if (!s || !cpu || !ring || s->copy_at >= s->copy_end)
        return 0;

    struct bc_piece_record *piece = &s->piece;
    __u64 bytes = BC_PIECE_BYTES - (s->copy_at & (BC_PIECE_BYTES - 1));
    if (bytes > s->copy_end - s->copy_at)
        bytes = s->copy_end - s->copy_at;
    piece->address = s->copy_at;
    s->copy_at += bytes;
    barrier_var(bytes);
    if (bytes > BC_PIECE_BYTES)
        return 0;

    /* Below a known top, this is a page of a large frame that was never touched. */
    if (bpf_probe_read_user(piece->data, bytes, (void *)piece->address) != 0)
        return s->copy_end != UNKNOWN_END || piece->address < s->sp;

    /* Copies never take the room that switches and samples need. */
    bytes += __builtin_offsetof(struct bc_piece_record, data);
    if (bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > settings.ring_bytes / 4 * 3 ||
        bpf_ringbuf_output(ring, piece, bytes, BPF_RB_NO_WAKEUP) != 0) {
        cpu->skipped_copies++;
        s->copy_was_cut = 1;
        return 0;
    }
    count_sent(cpu, bytes);
    return 1;
}

static __noinline void copy_range(struct scratch *s, __u32 slot, __u64 start, __u64 end)
{
    s->piece.head = s->stack.head;
    s->piece.head.type = BC_RECORD_PIECE;
    s->copy_at = start;
    s->copy_end = end;
    for (int i = 0; i < BC_MAX_PIECES && bc_copy_one_piece(slot); i++)
        continue;
}

__noinline int bc_copy_go_part(__u32 slot, __u32 part)
{
    struct scratch *s = bpf_map_lookup_elem(&scratches, &slot);
    if (!s || s->copy_was_cut)
        return 0;
    const struct bc_go_range range = bc_go_part_range(&s->go, s->sp, part);
    copy_range(s, slot, range.start, range.end);
    return 1;
}

/* The stacks of Go lie in its heap, so only their owners know where they end. */
static __always_inline void copy_go_stacks(struct scratch *s, __u32 slot, __u64 stack_top)
{
    /* A thread that C started has frames of its own above what Go knows. */
    if (stack_top - s->go.own.high < LARGEST_STACK_BYTES)
        s->go.own_top = stack_top + 2 * sizeof(__u64);

    __u64 end = s->go.signal.high;
    if (bc_go_stack_holds(&s->go.goroutine, s->sp))
        end = s->go.goroutine.high;
    else if (bc_go_stack_holds(&s->go.own, s->sp))
        end = s->go.own_top;

    copy_range(s, slot, s->sp - RED_ZONE_BYTES, end);
    for (__u32 part = 0; part < BC_GO_N_PARTS && bc_copy_go_part(slot, part); part++)
        continue;
}

static __always_inline void copy_stack(struct scratch *s, __u32 slot, __u64 stack_top,
                                       __u64 signal_base, __u64 signal_bytes)
{
    const int on_signal_stack = s->sp - signal_base < signal_bytes;
    const __u64 top = stack_top + 2 * sizeof(__u64);

    __u64 end = top - s->sp < LARGEST_STACK_BYTES ? top : UNKNOWN_END;
    if (on_signal_stack)
        end = signal_base + signal_bytes;

    /* In an epilogue, the rules still point at registers that were popped. */
    copy_range(s, slot, s->sp - RED_ZONE_BYTES, end);
    if (stack_top && !s->copy_was_cut && (on_signal_stack || (end == top && s->copy_at < top)))
        copy_range(s, slot, top - BELOW_TOP_BYTES, top);
}

static __noinline void hand_over(struct scratch *s, __u32 slot, __u64 stack_top)
{
    struct bc_stack_record *record = &s->stack;
    const __u64 signal_stack = bpf_get_current_task() + settings.layout.task_signal_stack;
    const __u64 signal_bytes = kernel_u64(signal_stack + 8);

    /* Few other threads have such a signal stack, so few pay for a closer look. */
    const int is_go = signal_bytes == BC_GO_SIGNAL_STACK_BYTES && bc_recognise_go_thread(slot);
    if (s->sp - s->regs[PT_SP] < MIDWAY_BYTES || (is_go && s->has_turned)) {
        s->sp = s->regs[PT_SP];
        record->n_user = 0;
        record->step_sum = 0;
        record->pc_is_exact = 1;
    } else {
        record->walk = BC_WALK_HANDED_OVER_MIDWAY;
        s->regs[PT_PC] = s->pc;
        s->regs[PT_SP] = s->sp;
        s->regs[PT_FP] = s->fp;
    }

    if (is_go)
        copy_go_stacks(s, slot, stack_top);
    else
        copy_stack(s, slot, stack_top, kernel_u64(signal_stack), signal_bytes);

    const __u64 index = (__u64)record->n_kernel + record->n_user;
    if (index <= BC_MAX_KERNEL_FRAMES + BC_MAX_USER_FRAMES)
        bpf_probe_read_kernel(&record->words[index], sizeof s->regs, s->regs);
}

static __noinline int walk_by_rules(struct scratch *s, __u32 slot)
{
    s->window_bytes = 0;
    s->pc = s->regs[PT_PC];
    s->sp = s->regs[PT_SP];
    s->fp = s->regs[PT_FP];
    s->g = s->regs[PT_G];
    s->has_turned = s->is_scheduling = 0;
#ifdef PT_LR
    s->lr = s->regs[PT_LR];
#endif
    for (int i = 0; i < BC_MAX_USER_FRAMES; i++) {
        const int walk = bc_walk_one_frame(slot);
        if (walk != BC_WALK_GOING)
            return walk;
    }
    return BC_WALK_TOO_DEEP;
}

/* A kernel thread has no user registers. In an exit or an exec they outlive the memory. */
static __always_inline int has_user_context(const struct scratch *s)
{
    __u64 word;
    if (!s->regs[PT_PC])
        return 0;
    return !s->stack.n_kernel || !settings.may_read_user || read_user_u64(&word, s->regs[PT_SP]) ||
           read_user_u64(&word, s->regs[PT_PC]);
}

static __always_inline void add_user_frames(void *ctx, struct scratch *s, __u32 slot,
                                            struct bc_thread *thread)
{
    struct bc_stack_record *record = &s->stack;
    const __u64 first = record->n_kernel;

    if (first > BC_MAX_KERNEL_FRAMES || !has_user_context(s)) {
        record->walk = BC_WALK_NO_USER;
    } else if (settings.backtrace == BC_BACKTRACE_NONE) {
        record->walk = BC_WALK_LEAF_ONLY;
        record->words[first] = s->regs[PT_PC];
        record->n_user = 1;
    } else if (settings.backtrace == BC_BACKTRACE_FRAME_POINTERS) {
        const long bytes =
            bpf_get_stack(ctx, &record->words[first], BC_MAX_USER_FRAMES * 8, BPF_F_USER_STACK);
        record->walk = bytes > 0 ? BC_WALK_FRAME_POINTERS : BC_WALK_NO_USER;
        record->n_user = bytes > 0 ? (__u64)bytes / 8 : 0;
    } else {
        record->walk = walk_by_rules(s, slot);
        if (record->walk == BC_WALK_HANDED_OVER)
            hand_over(s, slot, thread->stack_top);
        else if (record->walk == BC_WALK_ROOT && !thread->stack_top && !s->has_turned)
            thread->stack_top = s->sp;
    }
}

/* A sample's context starts with the interrupted registers. Most samples are of user code, and then
 * need no call into the kernel for those or for its own stack. */
static __always_inline int take_interrupted_user_regs(const volatile __u64 *ctx, struct scratch *s)
{
    if ((__s64)ctx[PT_PC] < 0)
        return 0;
#pragma unroll
    for (int i = 0; i < PT_WORDS; i++)
        s->regs[i] = ctx[i];
    return 1;
}

/* Returns whether it was sent. A stack that can be taken again later is not sent in part. */
static __always_inline int send_stack(void *ctx, struct bc_cpu *cpu, struct bc_thread *thread,
                                      enum bc_stack_purpose purpose, __u64 time_ns, __u32 woken_tid)
{
    const __u32 slot = purpose == BC_STACK_OF_SAMPLE ? SLOT_SAMPLE : SLOT_SCHEDULER;
    struct scratch *s = bpf_map_lookup_elem(&scratches, &slot);
    if (!s)
        return 0;
    struct bc_stack_record *record = &s->stack;
    long kernel_bytes = 0;
    if (purpose != BC_STACK_OF_SAMPLE || !take_interrupted_user_regs(ctx, s)) {
        kernel_bytes = bpf_get_stack(ctx, record->words, BC_MAX_KERNEL_FRAMES * 8, 0);
        bpf_probe_read_kernel(s->regs, sizeof s->regs,
                              (void *)task_user_regs(bpf_get_current_task()));
    }
    record->head = (struct bc_record){BC_RECORD_STACK, purpose, thread->tid, time_ns};
    record->space = thread->space;
    record->step_sum = 0;
    record->woken_tid = woken_tid;
    record->n_kernel = kernel_bytes > 0 ? (__u64)kernel_bytes / 8 : 0;
    record->n_user = 0;
    record->pc_is_exact = 1;
    s->copy_was_cut = 0;
    add_user_frames(ctx, s, slot, thread);
    if (s->copy_was_cut && purpose == BC_STACK_OF_BLOCKING)
        return 0;

    __u64 bytes = __builtin_offsetof(struct bc_stack_record, words) +
                  8 * ((__u64)record->n_kernel + record->n_user);
    if (record->walk >= BC_WALK_HANDED_OVER)
        bytes += sizeof s->regs;
    barrier_var(bytes);
    return bytes <= sizeof *record && send(cpu, &record->head, bytes);
}
