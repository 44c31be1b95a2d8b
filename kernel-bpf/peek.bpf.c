/* Reads kernel memory on request, so that the collector can find struct offsets without BTF.
 *
 * It is a socket filter only because every kernel can run one through BPF_PROG_TEST_RUN, in the
 * caller's own context. It is never attached to anything. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "kernel-bpf/peek.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct bc_peek peek;

SEC("socket")
int bc_peek_kernel(void *ctx)
{
    const __u64 bytes = peek.bytes;
    if (bytes > BC_PEEK_MAX_BYTES)
        return 0;
    peek.result = bpf_probe_read_kernel(peek.data, bytes, (void *)peek.address);
    peek.current_task = bpf_get_current_task();
    peek.time_ns = bpf_ktime_get_ns();
    return 0;
}
