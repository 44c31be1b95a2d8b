/* Follows what each CPU is serving, so that a wake-up from an interrupt is not blamed on the thread
 * that it interrupted. Without BTF the kernel's own count is out of reach.
 *
 * Each tracepoint has a program of its own, since the kernel skips one that is already running. */
#pragma once

#include "kernel-bpf/threads.bpf.h"

#define NET_RX_SOFTIRQ 3

#define SET_ON(tracepoint, field, value)                     \
    SEC("raw_tp/" #tracepoint)                               \
    int bc_##tracepoint(struct bpf_raw_tracepoint_args *ctx) \
    {                                                        \
        struct bc_cpu *cpu = this_cpu();                     \
        if (cpu)                                             \
            cpu->field = (value);                            \
        return 0;                                            \
    }

SET_ON(irq_handler_entry, irq, ctx->args[0] + 1)
SET_ON(irq_handler_exit, irq, 0)
SET_ON(softirq_entry, softirq, ctx->args[0] + 1)
SET_ON(softirq_exit, softirq, 0)
SET_ON(hrtimer_expire_entry, in_timer, 1)
SET_ON(hrtimer_expire_exit, in_timer, 0)

/* The tracepoint that starts a self-interrupt also takes stacks: see record.bpf.c. */
#if defined(BC_ARCH_X86_64)
#define SELF_INTERRUPT_ENTRY "irq_work_entry"
SET_ON(irq_work_exit, in_ipi, 0)
#else
#define SELF_INTERRUPT_ENTRY "ipi_entry"
SET_ON(ipi_exit, in_ipi, 0)
#endif

/* x86's calls between CPUs come with nearly every wake-up and hardly ever make one, so they are not
 * worth two programs each. One that interrupts the kernel runs on a stack of its own, as `ctx`
 * shows.
 */
static __always_inline int is_off_own_stack(const void *ctx)
{
    const __u64 base = kernel_u64(bpf_get_current_task() + settings.layout.task_stack);
    __u64 top = base + settings.layout.stack_user_regs;
    barrier_var(top);
    return (__u64)ctx < base || (__u64)ctx > top;
}

/* One that interrupts user code stays on the task's stack, with no system call's number. */
static __always_inline int is_outside_system_call(void)
{
#ifdef BC_ARCH_X86_64
    const __u64 orig_ax = 15 * sizeof(__u64);
    return (__s64)kernel_u64(task_user_regs(bpf_get_current_task()) + orig_ax) < 0;
#else
    return 0;
#endif
}

/* A packet to this machine is delivered by a softirq within the sender's own system call. */
SEC("raw_tp/softirq_raise")
int bc_softirq_raise(struct bpf_raw_tracepoint_args *ctx)
{
    struct bc_cpu *cpu = (__u32)ctx->args[0] == NET_RX_SOFTIRQ ? this_cpu() : 0;
    if (!cpu)
        return 0;
    if (cpu->irq || cpu->in_timer || cpu->in_ipi)
        cpu->net_rx_raiser = 0;
    else if (cpu->softirq != NET_RX_SOFTIRQ + 1)
        cpu->net_rx_raiser = is_off_own_stack(ctx) || is_outside_system_call() || cpu->softirq
                                 ? 0
                                 : bpf_get_current_task();
    return 0;
}

/* Returns BC_WOKEN_BY_THREAD where the current task acts for itself. */
static __always_inline enum bc_woken_by current_context(const void *ctx, const struct bc_cpu *cpu,
                                                        __u32 *number)
{
    if (cpu->in_timer)
        return BC_WOKEN_BY_TIMER;
    if (cpu->in_ipi)
        return BC_WOKEN_BY_IPI;
    if (cpu->irq) {
        *number = cpu->irq - 1;
        return BC_WOKEN_BY_IRQ;
    }
    if (cpu->softirq &&
        (cpu->softirq != NET_RX_SOFTIRQ + 1 || cpu->net_rx_raiser != bpf_get_current_task())) {
        *number = cpu->softirq - 1;
        return BC_WOKEN_BY_SOFTIRQ;
    }
    return !cpu->softirq && is_off_own_stack(ctx) ? BC_WOKEN_BY_IPI : BC_WOKEN_BY_THREAD;
}

/* No interrupt outlasts a switch, so this also repairs an exit that was missed. */
static __always_inline void leave_all_contexts(struct bc_cpu *cpu)
{
    cpu->irq = cpu->softirq = cpu->in_timer = cpu->in_ipi = 0;
}
