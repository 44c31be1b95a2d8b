#include "common/symbols/rooted-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_LINKS 40
#define MAX_DEPTH 128
#define MAX_REST_BYTES ((size_t)2 * PATH_MAX)
/* Without O_NONBLOCK, opening waits for whoever holds a lease on the file. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/* Path resolution for kernels before 5.6. `..` returns to a folder that we still hold and is never
 * given to the kernel, so moving a folder meanwhile does not lead out either. */
typedef struct {
    int folders[MAX_DEPTH]; /* [0] is the root, which is the caller's */
    size_t depth;
    unsigned n_links;
    GString *rest;
} Walk;

static int fail_with(int errnum)
{
    errno = errnum;
    return -1;
}

static void close_keeping_errno(int fd)
{
    int errnum = errno;
    close(fd);
    errno = errnum;
}

static void walk_up_to(Walk *walk, size_t depth)
{
    while (walk->depth > depth)
        close_keeping_errno(walk->folders[walk->depth--]);
}

static int walk_follow(Walk *walk, const char *target)
{
    if (++walk->n_links > MAX_LINKS)
        return fail_with(ELOOP);
    if (target[0] == '/')
        walk_up_to(walk, 0);
    g_string_prepend(walk->rest, target);
    return 0;
}

static int walk_into(Walk *walk, const char *name)
{
    if (walk->depth + 1 == MAX_DEPTH)
        return fail_with(ENAMETOOLONG);
    int fd =
        openat(walk->folders[walk->depth], name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0)
        walk->folders[++walk->depth] = fd;
    return fd;
}

static int walk_to_end(Walk *walk, int flags)
{
    for (;;) {
        /* Each step copies the rest, so a path of megabytes would take hours. */
        if (walk->rest->len > MAX_REST_BYTES)
            return fail_with(ENAMETOOLONG);
        g_string_erase(walk->rest, 0, (gssize)strspn(walk->rest->str, "/"));
        if (walk->rest->len == 0)
            return fail_with(EISDIR);
        size_t name_bytes = strcspn(walk->rest->str, "/");
        g_autofree char *name = g_strndup(walk->rest->str, name_bytes);
        g_string_erase(walk->rest, 0, (gssize)name_bytes);

        if (strcmp(name, "..") == 0)
            walk_up_to(walk, walk->depth > 0 ? walk->depth - 1 : 0);
        if (strcmp(name, "..") == 0 || strcmp(name, ".") == 0)
            continue;

        int folder = walk->folders[walk->depth];
        char target[PATH_MAX] = "";
        bool is_link = readlinkat(folder, name, target, sizeof target - 1) > 0;
        if (!is_link && walk->rest->len == 0)
            return openat(folder, name, flags | O_NOFOLLOW);
        if ((is_link ? walk_follow(walk, target) : walk_into(walk, name)) < 0)
            return -1;
    }
}

static int open_inside(int root_fd, const char *path, int flags)
{
    if (root_fd < 0)
        return open(path, flags);

    struct open_how how = {.flags = flags, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
    /* Old seccomp filters answer EPERM, and a rename anywhere during `..` gives EAGAIN. */
    if (fd >= 0 || (errno != ENOSYS && errno != EPERM && errno != EAGAIN))
        return fd;

    Walk walk = {.folders = {root_fd}, .rest = g_string_new(path)};
    fd = walk_to_end(&walk, flags);
    walk_up_to(&walk, 0);
    g_string_free(walk.rest, true);
    return fd;
}

static bool is_stored_file(int fd)
{
    struct stat status;
    struct statfs system;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || fstatfs(fd, &system) != 0)
        return false;
    return system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC &&
           system.f_type != DEBUGFS_MAGIC && system.f_type != TRACEFS_MAGIC;
}

/* Takes `fd`. */
static int keep_if_stored_file(int fd)
{
    if (fd < 0 || is_stored_file(fd))
        return fd;
    close(fd);
    return fail_with(EINVAL);
}

int bc_rooted_open(int root_fd, const char *path)
{
    /* O_PATH does not run a device's open method. */
    int handle = keep_if_stored_file(open_inside(root_fd, path, O_PATH | O_CLOEXEC));
    if (handle < 0)
        return -1;

    char same_file[32];
    g_snprintf(same_file, sizeof same_file, "/proc/self/fd/%d", handle);
    int fd = open(same_file, READ_FLAGS);
    close_keeping_errno(handle);
    if (fd < 0 && errno == ENOENT) /* no /proc */
        fd = keep_if_stored_file(open_inside(root_fd, path, READ_FLAGS));
    return fd;
}
