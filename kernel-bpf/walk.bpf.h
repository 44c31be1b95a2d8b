/* The state of a walk up a user stack, which is too large for a BPF program's own stack. */
#pragma once

#include "kernel-bpf/go-threads.h"
#include "kernel-bpf/threads.bpf.h"

#if defined(BC_ARCH_X86_64)
#define PT_WORDS BC_X86_64_PT_WORDS
#define PT_PC 16
#define PT_SP 19
#define PT_FP 4
#define PT_G 1
#define SIGNAL_PC 168
#define SIGNAL_SP 160
#define SIGNAL_FP 120
#define SIGNAL_G 88
#define HAS_LINK_REGISTER 0
#elif defined(BC_ARCH_ARM64)
#define PT_WORDS BC_ARM64_PT_WORDS
#define PT_PC 32
#define PT_SP 31
#define PT_FP 29
#define PT_LR 30
#define PT_G 28
#define SIGNAL_PC 568
#define SIGNAL_SP 560
#define SIGNAL_FP 544
#define SIGNAL_LR 552
#define SIGNAL_G 536
#define HAS_LINK_REGISTER 1
#endif

#define WINDOW_BYTES 512

/* A sample can interrupt the other programs, and an exec can be interrupted by any. */
enum slot {
    SLOT_SAMPLE,
    SLOT_SCHEDULER,
    SLOT_EXEC,
    N_SLOTS,
};

struct scratch {
    __u64 regs[PT_WORDS];
    __u64 pc, sp, fp;
    __u64 lr;         /* 0 once it is no longer the frame's own */
    __u64 g;          /* the likeliest G, if the thread runs Go */
    __u32 has_turned; /* at a signal, or in Go's runtime */
    __u32 is_scheduling;
    struct bc_go_thread go;
    __u64 window_at, window_bytes;
    __u64 window[WINDOW_BYTES / 8];
    __u64 copy_at, copy_end;
    __u64 copy_was_cut;
    struct bc_piece_record piece;
    union {
        struct bc_stack_record stack;
        struct bc_exec_record exec;
    };
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, N_SLOTS);
    __type(key, __u32);
    __type(value, struct scratch);
} scratches SEC(".maps");

static __always_inline int read_user_u64(__u64 *value, __u64 address)
{
    return bpf_probe_read_user(value, sizeof *value, (void *)address) == 0;
}
