/* Sending records: one ring for each CPU, with every drop counted and timed. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "kernel-bpf/record.h"

const volatile struct bc_settings settings;

/* The collector gives these two maps their sizes, and makes the rings. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} rings SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __type(key, __u32);
    __type(value, struct bc_cpu);
} cpus SEC(".maps");

/* The collector sleeps on this ring and on no other, which leaves a wake-up of a CPU's ring free to
 * serve as a self-interrupt: see resume_thread(). */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << 16);
} doorbell SEC(".maps");

static __always_inline struct bc_cpu *this_cpu(void)
{
    const __u32 number = bpf_get_smp_processor_id();
    return bpf_map_lookup_elem(&cpus, &number);
}

static __always_inline void *this_ring(void)
{
    const __u32 number = bpf_get_smp_processor_id();
    return bpf_map_lookup_elem(&rings, &number);
}

static __always_inline void ring_doorbell(struct bc_cpu *cpu)
{
    __u64 nothing = 0;
    cpu->unsignalled_bytes = 0;
    bpf_ringbuf_output(&doorbell, &nothing, sizeof nothing, BPF_RB_FORCE_WAKEUP);
}

static __always_inline void count_sent(struct bc_cpu *cpu, __u64 bytes)
{
    cpu->unsignalled_bytes += bytes + BPF_RINGBUF_HDR_SZ;
    if (cpu->unsignalled_bytes >= settings.ring_bytes / 8)
        ring_doorbell(cpu);
}

static __always_inline int send_with(struct bc_cpu *cpu, struct bc_record *record, __u64 bytes,
                                     __u64 flags)
{
    void *ring = this_ring();
    if (ring && bpf_ringbuf_output(ring, record, bytes, flags) == 0) {
        count_sent(cpu, bytes);
        return 1;
    }
    if (cpu->lost == cpu->reported_lost)
        cpu->first_lost_ns = record->time_ns;
    cpu->last_lost_ns = record->time_ns;
    __sync_fetch_and_add(&cpu->lost, 1);
    return 0;
}

/* Returns whether there was room. */
static __always_inline int send(struct bc_cpu *cpu, struct bc_record *record, __u64 bytes)
{
    return send_with(cpu, record, bytes, BPF_RB_NO_WAKEUP);
}
