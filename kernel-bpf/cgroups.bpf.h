/* Which cgroups are followed, without BTF.
 *
 * Under v2 a helper says whether the current task is in one. Under v1 there is only the tracepoint
 * of a move, which names the cgroup by its path and not its hierarchy. CLONE_INTO_CGROUP passes no
 * such tracepoint, and exists only under v2. */
#pragma once

#include "kernel-bpf/rings.bpf.h"

/* Neither map is made unless cgroups are followed. */
struct {
    __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
    __uint(max_entries, BC_MAX_CGROUPS);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} cgroups SEC(".maps");

/* Each path is there twice: with its NUL, and with a slash for all below it. */
struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(max_entries, 2 * BC_MAX_CGROUPS);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(key_size, sizeof(struct bc_cgroup_prefix));
    __uint(value_size, sizeof(__u8));
} cgroup_paths SEC(".maps");

/* How many of `cgroups` the collector has filled. */
__u32 n_cgroups;

static __always_inline int current_is_in_cgroup(void)
{
    for (__u32 i = 0; i < BC_MAX_CGROUPS && i < n_cgroups; i++)
        if (bpf_current_task_under_cgroup(&cgroups, i) == 1)
            return 1;
    return 0;
}

static __noinline int path_is_followed(__u64 path)
{
    struct bc_cgroup_prefix key;
    __builtin_memset(&key, 0, sizeof key);
    key.bits = 8 * sizeof key.path;
    bpf_probe_read_kernel_str(key.path, sizeof key.path, (void *)path);
    return bpf_map_lookup_elem(&cgroup_paths, &key) != 0;
}
