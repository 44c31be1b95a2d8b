#include "target/sources/bpf/bpf-cgroups.h"

#include "kernel-bpf/record.h"
#include "kernel-bpf/record.skel.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/stat.h>

#define FIRST_CGROUP_NAMESPACE_INODE 0xeffffffbU

void bc_bpf_cgroups_configure(struct record_bpf *skeleton, bool is_wanted)
{
    bpf_map__set_autocreate(skeleton->maps.cgroups, is_wanted);
    bpf_map__set_autocreate(skeleton->maps.cgroup_paths, is_wanted);
    bpf_program__set_autoload(skeleton->progs.bc_cgroup_attach, is_wanted);
}

/* The tracepoint's paths are those of the first namespace. */
static bool shares_paths_with_kernel(void)
{
    struct stat status;
    return stat("/proc/self/ns/cgroup", &status) == 0 &&
           status.st_ino == FIRST_CGROUP_NAMESPACE_INODE;
}

static bool add_prefix(const struct record_bpf *skeleton, const char *path, char last)
{
    const size_t bytes = g_str_equal(path, "/") ? 0 : strlen(path);
    struct bc_cgroup_prefix key = {8 * (bytes + 1)};
    const uint8_t present = 1;
    if (bytes + 1 >= sizeof key.path)
        return false;
    memcpy(key.path, path, bytes);
    key.path[bytes] = last;
    return bpf_map_update_elem(bpf_map__fd(skeleton->maps.cgroup_paths), &key, &present, 0) == 0;
}

/* The kernel refuses a cgroup of v1. */
static bool add_folder(struct record_bpf *skeleton, int fd)
{
    const uint32_t slot = skeleton->bss->n_cgroups;
    if (bpf_map_update_elem(bpf_map__fd(skeleton->maps.cgroups), &slot, &fd, BPF_ANY) != 0)
        return false;
    skeleton->bss->n_cgroups = slot + 1;
    return true;
}

bool bc_bpf_cgroups_follow(struct record_bpf *skeleton, const BcCgroup *cgroup, bool sees_moves)
{
    const char *path = bc_cgroup_path(cgroup);
    const bool has_path = sees_moves && shares_paths_with_kernel() &&
                          add_prefix(skeleton, path, '\0') && add_prefix(skeleton, path, '/');
    return add_folder(skeleton, bc_cgroup_fd(cgroup)) || has_path;
}
