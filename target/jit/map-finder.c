#include "target/jit/map-finder.h"

#include "common/base/descriptor.h"
#include "common/symbols/rooted-file.h"
#include "target/subject/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

struct BcMapFinder {
    BcJitOwner owner;
    int64_t born_ns;
    int root_fd;
    int tmp_fd;     /* -1 also where /tmp is a link */
    uid_t users[2]; /* at the first look and at the last */
    bool was_seen;
    char path[32];
};

BcMapFinder *bc_map_finder_new(const BcJitOwner *owner, int64_t born_ns)
{
    BcMapFinder *self = g_new(BcMapFinder, 1);
    *self = (BcMapFinder){*owner, born_ns, -1, -1};
    if (owner->home)
        bc_home_ref(owner->home);
    return self;
}

void bc_map_finder_free(BcMapFinder *self)
{
    bc_descriptor_close(&self->root_fd);
    bc_descriptor_close(&self->tmp_fd);
    g_clear_pointer(&self->owner.home, bc_home_unref);
    g_free(self);
}

static int open_tmp(int root_fd)
{
    return openat(root_fd, "tmp", FOLDER_FLAGS | O_NOFOLLOW);
}

static bool is_still_there(const BcMapFinder *self, uint32_t tid, BcMoment now)
{
    BcProcStat leader, thread;
    return bc_procfs_stat(self->owner.pid, self->owner.pid, &leader) &&
           now.ns - leader.age_ns <= self->born_ns + BC_TICK_NS &&
           bc_procfs_stat(self->owner.pid, tid, &thread) && !thread.is_exiting;
}

/* Until it ends, a process can change its root, its mounts and its user. */
static void look_at_process(BcMapFinder *self, BcMoment now)
{
    const uint32_t tid = bc_procfs_live_thread(self->owner.pid);
    g_autofree char *path = g_strdup_printf("/proc/%u/root", tid);
    int root_fd = open(path, FOLDER_FLAGS);
    int tmp_fd = root_fd < 0 ? -1 : open_tmp(root_fd);
    const uint32_t ns_pid = bc_procfs_status_number(tid, "NStgid");
    const uid_t user = bc_procfs_status_number(tid, "Uid");
    if (root_fd < 0 || !is_still_there(self, tid, now)) {
        bc_descriptor_close(&root_fd);
        bc_descriptor_close(&tmp_fd);
        return;
    }
    bc_descriptor_close(&self->root_fd);
    bc_descriptor_close(&self->tmp_fd);
    self->root_fd = root_fd;
    self->tmp_fd = tmp_fd;
    self->owner.ns_pid = ns_pid ?: self->owner.ns_pid;
    self->users[0] = self->was_seen ? self->users[0] : user;
    self->users[1] = user;
    self->was_seen = true;
}

static bool is_same_folder(int root_fd, int tmp_fd)
{
    struct stat current, held;
    return fstatat(root_fd, "tmp", &current, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstat(tmp_fd, &held) == 0 && current.st_dev == held.st_dev &&
           current.st_ino == held.st_ino;
}

/* Once the mounts have gone, the root's /tmp is the folder that the process's own was hiding. */
static int open_map(const BcMapFinder *self, int root_fd)
{
    return self->tmp_fd < 0 || is_same_folder(root_fd, self->tmp_fd)
               ? bc_rooted_open(root_fd, self->path)
               : bc_rooted_open(self->tmp_fd, strrchr(self->path, '/'));
}

/* A server may have given up being root, which in a container is whoever owns the root folder. */
static bool is_its_own(const BcMapFinder *self, int root_fd, int fd)
{
    struct stat file, root;
    return fstat(fd, &file) == 0 && fstat(root_fd, &root) == 0 &&
           (file.st_uid == self->users[0] || file.st_uid == self->users[1] ||
            file.st_uid == root.st_uid);
}

BcMapOutcome bc_map_finder_open(BcMapFinder *self, BcMoment now, int *fd)
{
    look_at_process(self, now);
    const int root_fd =
        self->root_fd < 0 && self->owner.home ? bc_home_root_fd(self->owner.home) : self->root_fd;
    if (root_fd < 0 || !self->owner.ns_pid)
        return BC_MAP_ROOT_UNSEEN;

    g_snprintf(self->path, sizeof self->path, "/tmp/perf-%u.map", self->owner.ns_pid);
    *fd = open_map(self, root_fd);
    if (*fd < 0)
        return errno == ENOENT ? BC_MAP_ABSENT : BC_MAP_UNREADABLE;
    if (is_its_own(self, root_fd, *fd))
        return BC_MAP_FOUND;
    bc_descriptor_close(fd);
    return BC_MAP_FOREIGN;
}

const char *bc_map_finder_path(const BcMapFinder *self)
{
    return self->path;
}
