/* The things about a kernel that cannot be found out by trying. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *release;   /* uname -r */
    const char *version;   /* uname -v, where Debian gives the upstream patch level */
    const char *signature; /* /proc/version_signature, where Ubuntu does; may be NULL */
} BcKernelRelease;

/* From 5.19 until 6.1.36, 6.3.10 and 6.4, reading user memory from BPF can hang the machine. */
bool bc_kernel_release_hangs_on_user_reads(const BcKernelRelease *self);

/* With preemptible RCU, the unlock after a raw tracepoint's program can raise a softirq. Before 6.1
 * nothing keeps a program on softirq_raise from then running again, until the stack overflows. */
bool bc_kernel_release_recurses_on_softirq_raise(const BcKernelRelease *self);

/* There, a ring's wake-up runs in a thread and not as an interrupt. */
bool bc_kernel_release_is_realtime(const BcKernelRelease *self);

/* The running kernel's. Call it from the main thread first. */
const BcKernelRelease *bc_kernel_release_running(void);
