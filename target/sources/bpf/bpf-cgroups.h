/* Tells the BPF programs which cgroups to follow. See kernel-bpf/cgroups.bpf.h. */
#pragma once

#include "target/subject/cgroup.h"

struct record_bpf;

/* Before the load. */
void bc_bpf_cgroups_configure(struct record_bpf *skeleton, bool is_wanted);

/* `sees_moves` says that bc_cgroup_attach() is attached. Returns false where the programs cannot
 * follow this cgroup. */
bool bc_bpf_cgroups_follow(struct record_bpf *skeleton, const BcCgroup *cgroup, bool sees_moves);
