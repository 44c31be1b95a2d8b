#include "common/format/spool.h"

#include "common/base/error.h"
#include "common/base/file-copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A loss is written as it begins, so a little of the time before is needed too. */
#define MARGIN_NS BC_NS_PER_S

typedef struct {
    int64_t start_ns;
    off_t position;
} Epoch;

struct BcSpool {
    int64_t keep_ns;
    int output_fd;
    int fd;
    int folder_fd; /* these three only for a named file */
    char *name;
    char *path;
    GArray *epochs; /* those that begin in the file, but for the capture's first */
    uint32_t last_epoch;
};

/* A file that is to take the spool's place. Unless it does, it is removed. */
typedef struct {
    const BcSpool *spool;
    int fd;
    char *name;
} Successor;

static void clear_successor(Successor *self)
{
    if (self->fd >= 0 && self->name)
        unlinkat(self->spool->folder_fd, self->name, 0);
    if (self->fd >= 0)
        close(self->fd);
    g_free(self->name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Successor, clear_successor)

BcSpool *bc_spool_new(int fd, const char *path, int64_t keep_ns, GError **error)
{
    g_autoptr(BcSpool) self = g_new(BcSpool, 1);
    *self = (BcSpool){keep_ns,
                      fd,
                      .fd = -1,
                      .folder_fd = -1,
                      .path = g_strdup(path),
                      .epochs = g_array_new(false, false, sizeof(Epoch))};
    g_autofree char *folder = path ? g_path_get_dirname(path) : g_strdup(g_get_tmp_dir());
    if (path) {
        self->name = g_path_get_basename(path);
        self->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        self->fd = self->folder_fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    } else {
        self->fd = bc_reader_make_scratch_file();
    }
    if (self->fd >= 0)
        return g_steal_pointer(&self);
    bc_fail_errno(error, errno, "--keep cannot use the folder %s", folder);
    return NULL;
}

void bc_spool_free(BcSpool *self)
{
    if (self->fd >= 0)
        close(self->fd);
    if (self->folder_fd >= 0)
        close(self->folder_fd);
    g_array_unref(self->epochs);
    g_free(self->name);
    g_free(self->path);
    g_free(self);
}

const char *bc_spool_path(const BcSpool *self)
{
    return self->path;
}

int64_t bc_spool_keep_ns(const BcSpool *self)
{
    return self->keep_ns;
}

int bc_spool_fd(const BcSpool *self)
{
    return self->fd;
}

/* This and the next three fail with errno set. */
static bool make_successor(const BcSpool *self, Successor *next)
{
    *next = (Successor){self, -1};
    if (!self->name) {
        next->fd = bc_reader_make_scratch_file();
        return next->fd >= 0;
    }
    struct stat old;
    if (fstat(self->fd, &old) != 0)
        return false;
    next->name = g_strdup_printf("bpfcollect-%08x%08x.bpfrep", g_random_int(), g_random_int());
    next->fd = openat(self->folder_fd, next->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (next->fd < 0)
        return false;
    /* A file system that refuses these refused them for the first file too, which was said then. */
    fchmod(next->fd, old.st_mode & ACCESSPERMS);
    G_GNUC_UNUSED const int refused = fchown(next->fd, old.st_uid, old.st_gid);
    return true;
}

static bool name_is_anothers(const BcSpool *self)
{
    struct stat named, ours;
    return fstatat(self->folder_fd, self->name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstat(self->fd, &ours) == 0 &&
           (named.st_dev != ours.st_dev || named.st_ino != ours.st_ino);
}

static bool take_successor(BcSpool *self, Successor *next)
{
    if (self->name && name_is_anothers(self)) {
        g_autofree char *folder = g_path_get_dirname(self->path);
        g_free(self->path);
        g_free(self->name);
        self->name = g_steal_pointer(&next->name);
        self->path = g_build_filename(folder, self->name, NULL);
    } else if (self->name && renameat(self->folder_fd, next->name, self->folder_fd, self->name)) {
        return false;
    }
    close(self->fd);
    self->fd = next->fd;
    next->fd = -1;
    return true;
}

static int drop_before(BcSpool *self, size_t first, off_t end)
{
    const off_t position = g_array_index(self->epochs, Epoch, first).position;
    g_auto(Successor) next;
    if (!make_successor(self, &next) ||
        !bc_file_copy_bytes(self->fd, 0, BC_FILE_HEADER_BYTES, next.fd) ||
        !bc_file_copy_bytes(self->fd, position, end, next.fd) || !take_successor(self, &next))
        return errno;
    g_array_remove_range(self->epochs, 0, first);
    for (size_t i = 0; i < self->epochs->len; i++)
        g_array_index(self->epochs, Epoch, i).position -= position - BC_FILE_HEADER_BYTES;
    return 0;
}

int bc_spool_make_room(BcSpool *self, const BcChunkHeader *next)
{
    if (next->epoch == self->last_epoch)
        return 0;
    self->last_epoch = next->epoch;
    const Epoch newest = {next->span.start_ns, lseek(self->fd, 0, SEEK_CUR)};
    g_array_append_val(self->epochs, newest);

    for (size_t i = self->epochs->len; i--;) {
        const Epoch *epoch = &g_array_index(self->epochs, Epoch, i);
        if (newest.start_ns - epoch->start_ns - MARGIN_NS >= self->keep_ns)
            return epoch->position >= newest.position / 2 ? drop_before(self, i, newest.position)
                                                          : 0;
    }
    return 0;
}

bool bc_spool_save(BcSpool *self, const BcExcerptPlan *plan, BcExcerptTotals *totals,
                   GError **error)
{
    g_autoptr(BcReader) reader = bc_reader_open_fd(self->fd, error);
    if (!reader)
        return false;
    if (!self->name)
        return bc_excerpt_write(reader, plan, self->output_fd, totals, error);

    g_auto(Successor) next;
    if (!make_successor(self, &next))
        return bc_fail_errno(error, errno, "cannot create a file beside %s", self->path);
    return bc_excerpt_write(reader, plan, next.fd, totals, error) &&
           (take_successor(self, &next) ||
            bc_fail_errno(error, errno, "cannot replace %s", self->path));
}
