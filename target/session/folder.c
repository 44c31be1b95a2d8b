#include "target/session/folder.h"

#include "common/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ADVICE "\n  name a folder of your own in " BC_SESSION_FOLDER_VARIABLE

/* Only root can write in the first. A container with a read-only root still has the last. */
static const char *const parents[] = {"/run", "/tmp", "/dev/shm"};

static int open_private(const char *path, GError **error)
{
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat folder;
    if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        bc_fail(error, BC_ERROR_PERMISSION, "cannot keep sessions in %s: it is a link or a file",
                path);
    else if (fd < 0 || fstat(fd, &folder) != 0)
        bc_fail_errno(error, errno, "cannot keep sessions in %s", path);
    else if (folder.st_uid != geteuid())
        bc_fail(error, BC_ERROR_PERMISSION, "cannot keep sessions in %s: it is another user's",
                path);
    else if (folder.st_mode & (S_IRWXG | S_IRWXO))
        bc_fail(error, BC_ERROR_PERMISSION,
                "cannot keep sessions in %s: others may use it, and its mode must be 700", path);
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

static int make_private(const char *path, GError **error)
{
    if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST)
        return open_private(path, error);
    bc_fail_errno(error, errno, "cannot keep sessions in %s", path);
    return -1;
}

static int try_parents(int (*try_path)(const char *path, GError **error))
{
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < G_N_ELEMENTS(parents); i++) {
        g_autofree char *path = g_strdup_printf("%s/bpfcollect-%u", parents[i], geteuid());
        fd = try_path(path, NULL);
    }
    return fd;
}

int bc_session_folder_open(GError **error)
{
    const char *named = g_getenv(BC_SESSION_FOLDER_VARIABLE);
    if (named && *named) {
        /* After a trailing slash, open() would follow a link. */
        g_autofree char *path = g_canonicalize_filename(named, NULL);
        return make_private(path, error);
    }

    /* One that exists comes first, or sessions would vanish when an obstacle is taken away. */
    int fd = try_parents(open_private);
    if (fd < 0)
        fd = try_parents(make_private);
    if (fd < 0)
        bc_fail(error, BC_ERROR_PERMISSION,
                "cannot keep sessions in /run, /tmp or /dev/shm: in each, bpfcollect-%u cannot be "
                "made or is not yours alone" ADVICE,
                geteuid());
    return fd;
}
