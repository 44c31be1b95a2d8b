#include "common/export/export-file.h"

#include "common/base/error.h"
#include "common/base/safe-text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_FILES "/proc/self/fd"

struct BcExportFile {
    FILE *stream;
    char *name;       /* for messages */
    char *path;       /* NULL for standard output, a pipe or a device */
    char *draft_path; /* NULL while the draft has no name */
};

static bool stat_path(const char *path, int standard_fd, struct stat *status)
{
    return (g_str_equal(path, "-") ? fstat(standard_fd, status) : stat(path, status)) == 0;
}

static bool is_same_file(const struct stat *file, const char *path, int standard_fd)
{
    struct stat other;
    return stat_path(path, standard_fd, &other) && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

static char *folder_for_work(const BcExportFile *self)
{
    return self->path ? g_path_get_dirname(self->path) : g_strdup(g_get_tmp_dir());
}

static char *name_for_work(const BcExportFile *self)
{
    g_autofree char *folder = folder_for_work(self);
    return g_strdup_printf("%s/.bpfcollect-%08x%08x", folder, g_random_int(), g_random_int());
}

/* `old` is the file that it will replace, or NULL. Where it can, the draft has no name until it is
 * whole, so that a killed export leaves nothing. Naming it takes /proc. */
static FILE *open_draft(BcExportFile *self, const char *path, const struct stat *old)
{
    self->path = old ? realpath(path, NULL) : g_strdup(path);
    if (!self->path)
        return NULL;
    const mode_t mode = old ? old->st_mode & 0777 : 0666;
    g_autofree char *folder = folder_for_work(self);
    int fd = g_file_test(OWN_FILES, G_FILE_TEST_IS_DIR)
                 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                 : -1;
    if (fd >= 0)
        return fdopen(fd, "w");
    g_autofree char *draft_path = name_for_work(self);
    fd = open(draft_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (fd < 0)
        return NULL;
    self->draft_path = g_steal_pointer(&draft_path);
    return fdopen(fd, "w");
}

static bool name_draft(BcExportFile *self)
{
    g_autofree char *link = g_strdup_printf(OWN_FILES "/%d", fileno(self->stream));
    g_autofree char *draft_path = name_for_work(self);
    if (linkat(AT_FDCWD, link, AT_FDCWD, draft_path, AT_SYMLINK_FOLLOW) != 0)
        return false;
    self->draft_path = g_steal_pointer(&draft_path);
    return true;
}

static bool open_stream(BcExportFile *self, const char *path, bool force, const char *report_path,
                        GError **error)
{
    struct stat old;
    const bool exists = stat_path(path, STDOUT_FILENO, &old);
    if (exists && S_ISREG(old.st_mode) && is_same_file(&old, report_path, STDIN_FILENO))
        return bc_fail(error, BC_ERROR_FAILED,
                       "cannot write to %s: it is the report itself\n  choose another name with -o",
                       self->name);

    if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout"))
        self->stream = stdout;
    else if (exists && !S_ISREG(old.st_mode))
        self->stream = fopen(path, "we");
    else if (!force && (exists || g_file_test(path, G_FILE_TEST_IS_SYMLINK)))
        return bc_fail(error, BC_ERROR_FAILED, "%s exists already\n  replace it with -f",
                       self->name);
    else
        self->stream = open_draft(self, path, exists ? &old : NULL);
    return self->stream || bc_fail_errno(error, errno, "cannot write to %s", self->name);
}

BcExportFile *bc_export_file_open(const char *path, bool force, const char *report_path,
                                  GError **error)
{
    g_autoptr(BcExportFile) self = g_new0(BcExportFile, 1);
    self->name = bc_safe_text(g_str_equal(path, "-") ? "standard output" : path);
    return open_stream(self, path, force, report_path, error) ? g_steal_pointer(&self) : NULL;
}

void bc_export_file_free(BcExportFile *self)
{
    if (self->stream && self->stream != stdout)
        fclose(self->stream);
    if (self->draft_path)
        unlink(self->draft_path);
    g_free(self->draft_path);
    g_free(self->path);
    g_free(self->name);
    g_free(self);
}

FILE *bc_export_file_stream(BcExportFile *self)
{
    return self->stream;
}

FILE *bc_export_file_open_scratch(const BcExportFile *self, char **path, GError **error)
{
    g_autofree char *name = name_for_work(self);
    const int fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        bc_export_file_fail_in_scratch(self, g_strerror(errno), error);
        return NULL;
    }
    if (path)
        *path = g_steal_pointer(&name);
    else
        unlink(name);
    return fdopen(fd, "r+");
}

bool bc_export_file_fail_in_scratch(const BcExportFile *self, const char *reason, GError **error)
{
    g_autofree char *folder = folder_for_work(self);
    g_autofree char *name = bc_safe_text(folder);
    return bc_fail(error, BC_ERROR_FAILED,
                   "cannot write a scratch file in %s: %s\n  %s, or export less with --range", name,
                   reason, self->path ? "choose another folder" : "set TMPDIR to another folder");
}

bool bc_export_flush(FILE *out, const char *name, GError **error)
{
    if (fflush(out) == 0 && !ferror(out))
        return true;
    /* As in `| head`: the reader has what it wants, and a message would be noise. */
    if (errno == EPIPE)
        return bc_fail(error, BC_ERROR_CANCELLED, "%s was closed", name);
    return bc_fail_errno(error, errno ?: EIO, "cannot write to %s", name);
}

bool bc_export_file_finish(BcExportFile *self, GError **error)
{
    if (!bc_export_flush(self->stream, self->name, error))
        return false;
    if (!self->path)
        return true;
    if ((!self->draft_path && !name_draft(self)) || fclose(g_steal_pointer(&self->stream)) != 0 ||
        rename(self->draft_path, self->path) != 0)
        return bc_fail_errno(error, errno, "cannot write to %s", self->name);
    g_clear_pointer(&self->draft_path, g_free);
    return true;
}
