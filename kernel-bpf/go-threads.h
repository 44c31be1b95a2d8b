/* Finds the stacks of a thread that runs Go, for BPF, the collector's unwinder and `user` alike.
 *
 * Go calls a thread an M, and the owner of a stack a G. An M has a G for its own stack (g0), one
 * for signals, and the goroutine that it runs. A register holds the current G in Go code; in C code
 * that Go called, the goroutine's G lies on g0. Any G leads to its M, and so to the others.
 *
 * The offsets are those of Go 1.16 to 1.26. Every link is checked against the one that leads back,
 * so another layout, or a word that is no G, gives no answer. */
#pragma once

#define BC_GO_INLINE static inline __attribute__((always_inline))

#define BC_GO_G_STACK_LOW 0
#define BC_GO_G_STACK_HIGH 8
#define BC_GO_G_M 48
#define BC_GO_G_SP 56 /* these three are saved when the thread leaves the G's stack */
#define BC_GO_G_PC 64
#define BC_GO_G_LR 96
#define BC_GO_G_BYTES 104
#define BC_GO_M_G0 0
#define BC_GO_M_SIGNAL 80
#define BC_GO_M_GOROUTINE 192
#define BC_GO_M_BYTES 200

/* From Go 1.25, BC_GO_G_LR, BC_GO_M_SIGNAL and BC_GO_M_GOROUTINE are less by this. */
#define BC_GO_SHRINKAGE 8

#define BC_GO_SIGNAL_STACK_BYTES (32 << 10)
#define BC_GO_GUESSED_STACK_BYTES (64 << 10)

/* g0's recorded top can lie a few frames below its root. */
#define BC_GO_ABOVE_G0_BYTES 2048

/* The C library's uint64_t, which is not the kernel's __u64. */
typedef unsigned long bc_go_word;

typedef _Bool (*bc_go_read)(void *data, bc_go_word address, bc_go_word *word);

struct bc_go_stack {
    bc_go_word g;
    bc_go_word low, high;
    bc_go_word saved_sp;
};

struct bc_go_thread {
    bc_go_word m;
    bc_go_word shrinkage;
    bc_go_word own_top; /* how far up g0 to copy */
    struct bc_go_stack own;
    struct bc_go_stack goroutine; /* all 0 where it runs none */
    struct bc_go_stack signal;
};

BC_GO_INLINE _Bool bc_go_stack_holds(const struct bc_go_stack *stack, bc_go_word sp)
{
    return sp >= stack->low && sp < stack->high;
}

BC_GO_INLINE _Bool bc_go_may_be_g(bc_go_word word)
{
    return word >> 16 && !(word >> 56) && word % 8 == 0;
}

/* `field` is the place in the M that has the G. */
BC_GO_INLINE _Bool bc_go_read_stack(bc_go_read read, void *data, bc_go_word m, bc_go_word field,
                                    struct bc_go_stack *stack)
{
    bc_go_word g, its_m;
    if (read(data, m + field, &g) && g && read(data, g + BC_GO_G_M, &its_m) && its_m == m &&
        read(data, g + BC_GO_G_STACK_LOW, &stack->low) &&
        read(data, g + BC_GO_G_STACK_HIGH, &stack->high) &&
        read(data, g + BC_GO_G_SP, &stack->saved_sp)) {
        stack->g = g;
        return 1;
    }
    stack->g = stack->low = stack->high = stack->saved_sp = 0;
    return 0;
}

/* Fails unless `g` is a G of the thread whose stack pointer is `sp`. */
BC_GO_INLINE _Bool bc_go_find_thread(bc_go_read read, void *data, bc_go_word g, bc_go_word sp,
                                     struct bc_go_thread *thread)
{
    if (!bc_go_may_be_g(g) || !read(data, g + BC_GO_G_M, &thread->m) || !thread->m ||
        !bc_go_read_stack(read, data, thread->m, BC_GO_M_G0, &thread->own))
        return 0;
    thread->own_top = thread->own.high + BC_GO_ABOVE_G0_BYTES;
    thread->shrinkage = 0;
    if (!bc_go_read_stack(read, data, thread->m, BC_GO_M_SIGNAL, &thread->signal)) {
        thread->shrinkage = BC_GO_SHRINKAGE;
        if (!bc_go_read_stack(read, data, thread->m, BC_GO_M_SIGNAL - BC_GO_SHRINKAGE,
                              &thread->signal))
            return 0;
    }
    bc_go_read_stack(read, data, thread->m, BC_GO_M_GOROUTINE - thread->shrinkage,
                     &thread->goroutine);
    return bc_go_stack_holds(&thread->own, sp) || bc_go_stack_holds(&thread->goroutine, sp) ||
           bc_go_stack_holds(&thread->signal, sp);
}

/* Whether a function with this sp has just come from the goroutine. Any that it calls lies lower.
 */
BC_GO_INLINE _Bool bc_go_has_switched(const struct bc_go_thread *thread, bc_go_word sp)
{
    return thread->goroutine.saved_sp && thread->own.saved_sp - sp < 32;
}

/* Before it calls C, Go stores two words: the goroutine's G, and how far below its stack's top the
 * sp was, as that stack may move. Without a G the second is the sp. Their order differs. */
struct bc_go_c_call {
    bc_go_word g;
    bc_go_word depth;
};

BC_GO_INLINE struct bc_go_c_call bc_go_c_call_of(bc_go_word first, bc_go_word second,
                                                 _Bool is_arm64)
{
    return (struct bc_go_c_call){is_arm64 ? first : second, is_arm64 ? second : first};
}

/* For a search up a stack, where the register has no G: the word that may be one, or 0. Near the sp
 * that is any address, as a function of the vDSO saves the register there. */
BC_GO_INLINE bc_go_word bc_go_candidate(struct bc_go_c_call call, bc_go_word above_sp_bytes)
{
    const _Bool may_be_depth = call.depth - 1 < 1U << 30 && call.depth % 8 == 0;
    return (may_be_depth || above_sp_bytes < 256) && call.g >> 32 && bc_go_may_be_g(call.g) ? call.g
                                                                                            : 0;
}

BC_GO_INLINE _Bool bc_go_sp_before_c_call(bc_go_read read, void *data, struct bc_go_c_call call,
                                          bc_go_word *sp)
{
    *sp = call.depth;
    if (!call.g)
        return 1;
    if (!read(data, call.g + BC_GO_G_STACK_HIGH, sp))
        return 0;
    *sp -= call.depth;
    return 1;
}

/* What a copy must hold, beside the stack that the thread is on, for an unwinder to cross over. */
enum bc_go_part {
    BC_GO_PART_M,
    BC_GO_PART_SIGNAL_G,
    BC_GO_PART_OWN_G,
    BC_GO_PART_GOROUTINE_G,
    BC_GO_PART_OWN_STACK,
    BC_GO_PART_GOROUTINE_STACK,
    BC_GO_N_PARTS,
};

struct bc_go_range {
    bc_go_word start, end;
};

/* A signal or a call of the vDSO leaves a stack without saving its sp in the G. Then its top must
 * do. ARM64 keeps the frame pointer below the sp. */
BC_GO_INLINE struct bc_go_range bc_go_left_stack(const struct bc_go_stack *stack, bc_go_word sp,
                                                 _Bool is_sp_saved, bc_go_word top)
{
    bc_go_word start = stack->high - BC_GO_GUESSED_STACK_BYTES;
    if (!stack->g || bc_go_stack_holds(stack, sp))
        return (struct bc_go_range){0, 0};
    if (start < stack->low)
        start = stack->low;
    if (bc_go_stack_holds(stack, stack->saved_sp) && (is_sp_saved || stack->saved_sp < start))
        start = stack->saved_sp - 8;
    return (struct bc_go_range){start, top};
}

BC_GO_INLINE struct bc_go_range bc_go_g_range(bc_go_word g)
{
    return (struct bc_go_range){g, g ? g + BC_GO_G_BYTES : 0};
}

/* It may be empty, or reach into memory that is not mapped. */
BC_GO_INLINE struct bc_go_range bc_go_part_range(const struct bc_go_thread *thread, bc_go_word sp,
                                                 enum bc_go_part part)
{
    switch (part) {
    case BC_GO_PART_M:
        return (struct bc_go_range){thread->m, thread->m + BC_GO_M_BYTES};
    case BC_GO_PART_SIGNAL_G:
        return bc_go_g_range(thread->signal.g);
    case BC_GO_PART_OWN_G:
        return bc_go_g_range(thread->own.g);
    case BC_GO_PART_GOROUTINE_G:
        return bc_go_g_range(thread->goroutine.g);
    case BC_GO_PART_OWN_STACK:
        return bc_go_left_stack(&thread->own, sp, !bc_go_stack_holds(&thread->signal, sp),
                                thread->own_top);
    default:
        return bc_go_left_stack(&thread->goroutine, sp, 0, thread->goroutine.high);
    }
}
