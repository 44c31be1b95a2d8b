/* The part of a walk that follows Go's runtime from one stack to another. The collector does the
 * same in target/unwind/go-turns.c. */
#pragma once

#include "kernel-bpf/go-threads.h"
#include "kernel-bpf/walk.bpf.h"

/* How far up from the sp, in code that is not Go's, a G is looked for. */
#define SEARCH_STRETCH_WORDS 32
#define SEARCH_STRETCHES 64

enum go_turn {
    GO_STEP,    /* the registers are now fit for the rule's own step */
    GO_ARRIVED, /* they are the caller's already */
    GO_ROOT,
    GO_LOST,
};

static __always_inline _Bool read_go_word(void *data, bc_go_word address, bc_go_word *word)
{
    return read_user_u64((__u64 *)word, address);
}

/* Fills in the scratch's `go`. */
__noinline int bc_find_go_thread(__u32 slot, __u64 g, __u64 sp)
{
    struct scratch *s = bpf_map_lookup_elem(&scratches, &slot);
    return s && bc_go_find_thread(read_go_word, 0, g, sp, &s->go);
}

static __always_inline int leave_c_call(struct scratch *s, __u64 at)
{
    bc_go_word words[2], sp;
    if (bpf_probe_read_user(words, sizeof words, (void *)at) != 0)
        return GO_LOST;
    const struct bc_go_c_call call = bc_go_c_call_of(words[0], words[1], HAS_LINK_REGISTER);
    if (!bc_go_sp_before_c_call(read_go_word, 0, call, &sp))
        return GO_LOST;
    s->sp = sp;
    s->g = call.g ?: s->g;
    return GO_STEP;
}

static __always_inline int leave_own_stack(struct scratch *s, __u32 slot, __u32 turn)
{
    const struct bc_go_stack *goroutine = &s->go.goroutine;
    if (!bc_find_go_thread(slot, s->g, s->sp))
        return GO_LOST;
    if (bc_go_stack_holds(goroutine, s->sp))
        return GO_STEP;
    if (turn == BC_TURN_MORE_STACK && !goroutine->g)
        return GO_ROOT;
    if (!bc_go_has_switched(&s->go, s->sp))
        return GO_LOST;
    s->sp = goroutine->saved_sp;
    if (turn != BC_TURN_MORE_STACK)
        return GO_STEP;
    if (HAS_LINK_REGISTER)
        read_user_u64(&s->lr, goroutine->g + BC_GO_G_LR - s->go.shrinkage);
    return read_user_u64(&s->pc, goroutine->g + BC_GO_G_PC) ? GO_ARRIVED : GO_LOST;
}

/* Comes before the step of a rule that has a turn. Returns a go_turn. */
__noinline int bc_take_go_turn(__u32 slot, __u32 turn)
{
    struct scratch *s = bpf_map_lookup_elem(&scratches, &slot);
    if (!s)
        return GO_LOST;
    s->has_turned = 1;
    s->is_scheduling |= turn == BC_TURN_SCHEDULER;
    if (turn == BC_TURN_C_CALL || turn == BC_TURN_WIDE_C_CALL)
        return leave_c_call(s, s->sp + (turn == BC_TURN_C_CALL ? 0 : BC_GO_WIDE_C_CALL_OFFSET));
    if (turn == BC_TURN_MORE_STACK && s->is_scheduling)
        return GO_ROOT;
    if (turn == BC_TURN_MORE_STACK || turn == BC_TURN_SYSTEM_STACK)
        return leave_own_stack(s, slot, turn);
    return GO_STEP;
}

/* Comes after the step of a rule with BC_TURN_INTERRUPTION. */
static __always_inline void resume_interrupted(struct scratch *s)
{
    if (HAS_LINK_REGISTER) {
        read_user_u64(&s->lr, s->sp);
        s->sp += BC_GO_INTERRUPTION_BYTES;
    }
}

__noinline int bc_search_for_g(__u32 slot, __u64 start)
{
    struct scratch *s = bpf_map_lookup_elem(&scratches, &slot);
    if (!s)
        return 0;
    s->window_bytes = 0;
    if (bpf_probe_read_user(s->window, 8 * (SEARCH_STRETCH_WORDS + 1), (void *)start) != 0)
        return 0;
    for (int i = 0; i < SEARCH_STRETCH_WORDS; i++) {
        const struct bc_go_c_call call =
            bc_go_c_call_of(s->window[i], s->window[i + 1], HAS_LINK_REGISTER);
        const __u64 g = bc_go_candidate(call, start - s->regs[PT_SP]);
        if (g && bc_find_go_thread(slot, g, s->regs[PT_SP]))
            return 1;
    }
    return 0;
}

/* For a walk that stopped: whether the thread runs Go, and then the scratch's `go` describes it. */
__noinline int bc_recognise_go_thread(__u32 slot)
{
    struct scratch *s = bpf_map_lookup_elem(&scratches, &slot);
    if (!s)
        return 0;
    const __u64 sp = s->regs[PT_SP];
    if (bc_find_go_thread(slot, s->regs[PT_G], sp) || bc_find_go_thread(slot, s->g, sp))
        return 1;
    for (__u64 i = 0; i < SEARCH_STRETCHES; i++)
        if (bc_search_for_g(slot, sp + 8 * i * SEARCH_STRETCH_WORDS))
            return 1;
    return 0;
}
