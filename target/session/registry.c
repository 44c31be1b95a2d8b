#include "target/session/registry.h"

#include "common/base/error.h"
#include "target/access/findings.h"
#include "target/session/folder.h"
#include "target/subject/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define RECORD ".record"
#define DRAFT ".draft"
#define SOCKET ".socket"
#define LOCK_TRIES 500
#define LOCK_PAUSE_US 10000
#define FORGET_AFTER_S (24 * 60 * 60)

/* The sticky bit keeps systemd-tmpfiles from removing the record of a session that runs for weeks.
 */
#define RECORD_MODE (S_ISVTX | S_IRUSR | S_IWUSR)

struct BcRegistry {
    int fd;
};

typedef struct {
    char text[48];
} FileName;

static FileName file_of(const char *name, const char *suffix)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    FileName file;
    g_snprintf(file.text, sizeof file.text, "%.32s%s", hash, suffix);
    return file;
}

/* Through our descriptor, so that it is the folder that was checked, however long its path. */
static struct sockaddr_un address_of(const BcRegistry *self, const char *name)
{
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", self->fd,
               file_of(name, SOCKET).text);
    return address;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

void bc_session_clear(BcSession *self)
{
    g_clear_pointer(&self->record, bc_message_free);
    g_clear_pointer(&self->call, bc_connection_free);
    self->state = BC_SESSION_NONE;
}

BcRegistry *bc_registry_open(GError **error)
{
    if (!bc_procfs_is_ours()) {
        bc_fail(error, BC_ERROR_FAILED,
                "cannot use sessions: " BC_FOREIGN_PROC_CAUSE "\n  " BC_FOREIGN_PROC_ADVICE);
        return NULL;
    }
    const int fd = bc_session_folder_open(error);
    if (fd < 0)
        return NULL;
    g_autoptr(BcRegistry) self = g_new(BcRegistry, 1);
    self->fd = fd;
    return bc_registry_lock(self, error) ? g_steal_pointer(&self) : NULL;
}

void bc_registry_free(BcRegistry *self)
{
    close(self->fd);
    g_free(self);
}

bool bc_registry_lock(BcRegistry *self, GError **error)
{
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(self->fd, LOCK_EX | LOCK_NB) == 0)
            return true;
        if (errno != EWOULDBLOCK)
            return bc_fail_errno(error, errno, "cannot lock the folder of sessions");
        g_usleep(LOCK_PAUSE_US);
    }
    return bc_fail(error, BC_ERROR_FAILED,
                   "the folder of sessions stays locked by another bpfcollect\n"
                   "  continue or end the one that is suspended");
}

void bc_registry_unlock(BcRegistry *self)
{
    flock(self->fd, LOCK_UN);
}

static BcMessage *read_record(const BcRegistry *self, const char *file)
{
    const int fd = openat(self->fd, file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    g_autofree char *data = g_malloc(BC_MESSAGE_MAX_BYTES + 1);
    const ssize_t bytes = read(fd, data, BC_MESSAGE_MAX_BYTES + 1);
    close(fd);
    g_autoptr(BcMessage) record = bc_message_parse(data, MAX(bytes, 0), NULL);
    return record && record->session ? g_steal_pointer(&record) : NULL;
}

static bool is_over(const BcMessage *record)
{
    return record->kind == BC_MESSAGE_DONE || record->kind == BC_MESSAGE_FAILED;
}

static bool is_old(const BcRegistry *self, const char *file)
{
    struct stat status;
    return fstatat(self->fd, file, &status, 0) == 0 &&
           time(NULL) - status.st_mtime > FORGET_AFTER_S;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *bc_registry_list_names(BcRegistry *self)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", self->fd);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        g_autoptr(BcMessage) record =
            g_str_has_suffix(file, RECORD) ? read_record(self, file) : NULL;
        if (record && is_over(record) && is_old(self, file))
            bc_registry_remove(self, record->session);
        else if (record)
            g_ptr_array_add(names, g_strdup(record->session));
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

static bool call_controller(BcRegistry *self, const char *name, BcSession *session, GError **error)
{
    const struct sockaddr_un address = address_of(self, name);
    const int fd = new_socket();
    session->state = BC_SESSION_LIVE;
    if (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) == 0) {
        session->call = bc_connection_new(fd, error);
        return session->call;
    }
    const int errnum = errno;
    if (fd >= 0)
        close(fd);
    if (errnum == ECONNREFUSED || errnum == ENOENT)
        session->state = BC_SESSION_DEAD;
    else if (errnum != EAGAIN)
        return bc_fail_errno(error, errnum, "cannot reach the session");
    return true;
}

bool bc_registry_find(BcRegistry *self, const char *name, BcSession *session, GError **error)
{
    *session = (BcSession){.record = read_record(self, file_of(name, RECORD).text)};
    if (!session->record)
        return true;
    if (session->record->kind == BC_MESSAGE_START)
        session->state = BC_SESSION_WAITING;
    else if (is_over(session->record))
        session->state = BC_SESSION_OVER;
    else
        return call_controller(self, name, session, error);
    return true;
}

bool bc_registry_write(BcRegistry *self, const BcMessage *record, GError **error)
{
    g_autoptr(GBytes) data = bc_message_encode(record, error);
    if (!data)
        return false;
    const FileName draft = file_of(record->session, DRAFT);
    const int fd = openat(self->fd, draft.text,
                          O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, RECORD_MODE);
    const ssize_t bytes = (ssize_t)g_bytes_get_size(data);
    if (fd >= 0)
        errno = ENOSPC; /* what a short write means */
    const bool is_written =
        fd >= 0 && write(fd, g_bytes_get_data(data, NULL), bytes) == bytes &&
        renameat(self->fd, draft.text, self->fd, file_of(record->session, RECORD).text) == 0;
    if (!is_written)
        bc_fail_errno(error, errno, "cannot write in the folder of sessions");
    if (fd >= 0)
        close(fd);
    return is_written;
}

int bc_registry_listen(BcRegistry *self, const char *name, GError **error)
{
    const struct sockaddr_un address = address_of(self, name);
    unlinkat(self->fd, file_of(name, SOCKET).text, 0);
    const int fd = new_socket();
    if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    bc_fail_errno(error, errno, "cannot make the session's socket");
    if (fd >= 0)
        close(fd);
    return -1;
}

void bc_registry_remove(BcRegistry *self, const char *name)
{
    unlinkat(self->fd, file_of(name, RECORD).text, 0);
    unlinkat(self->fd, file_of(name, DRAFT).text, 0);
    unlinkat(self->fd, file_of(name, SOCKET).text, 0);
}
