#include "common/export/export-file.h"

#include "common/base/error.h"
#include "common/base/safe-text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct BcExportFile {
    FILE *stream;
    char *name; /* for messages */
    char *path;
    char *draft_path; /* NULL for standard output, a pipe or a device */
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

/* `old` is the file that it will replace, or NULL. */
static FILE *open_draft(BcExportFile *self, const char *path, const struct stat *old)
{
    self->path = old ? realpath(path, NULL) : g_strdup(path);
    if (!self->path)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(self->path);
    g_autofree char *draft_path = g_build_filename(folder, ".bpfcollect-XXXXXX", NULL);
    const int fd =
        g_mkstemp_full(draft_path, O_WRONLY | O_CLOEXEC, old ? (int)(old->st_mode & 0777) : 0666);
    if (fd < 0)
        return NULL;
    self->draft_path = g_steal_pointer(&draft_path);
    return fdopen(fd, "w");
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
    if (!self->draft_path)
        return true;
    if (fclose(g_steal_pointer(&self->stream)) != 0 || rename(self->draft_path, self->path) != 0)
        return bc_fail_errno(error, errno, "cannot write to %s", self->name);
    g_clear_pointer(&self->draft_path, g_free);
    return true;
}
