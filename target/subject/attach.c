#include "target/subject/attach.h"

#include "common/base/error.h"
#include "target/subject/procfs.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_READINGS 3

struct BcAttach {
    uint32_t first_pid;
    GArray *pids;   /* of those not yet seen to exit */
    GArray *pidfds; /* which no other process can inherit, as it can a pid; -1 where denied */
    GString *description;
};

/* Returns its process, or 0. A leader has no files for a moment as another thread's exec ends it.
 */
static uint32_t find_process(uint32_t tid, BcProcStat *stat)
{
    for (int i = 0; i < MAX_READINGS; i++) {
        const uint32_t pid = bc_procfs_status_number(tid, "Tgid");
        if (pid && bc_procfs_stat(pid, pid, stat))
            return pid;
    }
    return 0;
}

static bool has_exited(uint32_t pid, int pidfd)
{
    if (pidfd >= 0)
        return poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, 0) > 0;

    /* A dead leader can have live threads, or be about to be replaced by one. */
    BcProcStat stat;
    const bool is_alone = bc_procfs_status_number(pid, "Threads") == 1;
    return !find_process(pid, &stat) || (is_alone && stat.state == BC_STATE_ABSENT &&
                                         bc_procfs_status_number(pid, "Threads") == 1);
}

static bool add_process(BcAttach *self, const char *text, GError **error)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT32, &number, NULL))
        return bc_fail(error, BC_ERROR_USAGE, "--pid takes process ids such as 812,813, not '%s'",
                       text);
    BcProcStat stat;
    const uint32_t pid = find_process(number, &stat);
    if (!pid)
        return bc_fail(error, BC_ERROR_NOT_FOUND,
                       "there is no process %s\n  ps -e lists those that can be seen from here",
                       text);

    if (has_exited(pid, -1))
        return bc_fail(error, BC_ERROR_NOT_FOUND, "process %u (%s) has already exited", pid,
                       stat.name);
    for (size_t i = 0; i < self->pids->len; i++)
        if (g_array_index(self->pids, uint32_t, i) == pid)
            return true;

    const int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    g_array_append_val(self->pids, pid);
    g_array_append_val(self->pidfds, pidfd);
    self->first_pid = self->first_pid ?: pid;
    g_string_append_printf(self->description, "%s %u (%s)", self->pids->len > 1 ? "," : "process",
                           pid, stat.name);
    return true;
}

static void close_pidfd(void *element)
{
    if (*(int *)element >= 0)
        close(*(int *)element);
}

BcAttach *bc_attach_new(const GPtrArray *lists, GError **error)
{
    g_autoptr(BcAttach) self = g_new0(BcAttach, 1);
    self->pids = g_array_new(false, false, sizeof(uint32_t));
    self->pidfds = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(self->pidfds, close_pidfd);
    self->description = g_string_new(NULL);

    for (size_t i = 0; i < lists->len; i++) {
        /* pgrep and pidof separate them by white space. */
        g_auto(GStrv) words = g_strsplit_set(lists->pdata[i], ", \n", -1);
        for (char **word = words; *word; word++)
            if (**word && !add_process(self, *word, error))
                return NULL;
    }
    if (!self->pids->len) {
        bc_fail(error, BC_ERROR_USAGE, "--pid was given no process id");
        return NULL;
    }
    return g_steal_pointer(&self);
}

void bc_attach_free(BcAttach *self)
{
    g_array_unref(self->pids);
    g_array_unref(self->pidfds);
    g_string_free(self->description, true);
    g_free(self);
}

uint32_t bc_attach_first_pid(const BcAttach *self)
{
    return self->first_pid;
}

GArray *bc_attach_pids(const BcAttach *self)
{
    return g_array_copy(self->pids);
}

const char *bc_attach_description(const BcAttach *self)
{
    return self->description->str;
}

bool bc_attach_all_have_exited(BcAttach *self)
{
    for (size_t i = self->pids->len; i--;) {
        if (has_exited(g_array_index(self->pids, uint32_t, i),
                       g_array_index(self->pidfds, int, i))) {
            g_array_remove_index(self->pids, i);
            g_array_remove_index(self->pidfds, i);
        }
    }
    return !self->pids->len;
}

GArray *bc_attach_tree(BcAttach *self)
{
    bc_attach_all_have_exited(self);
    GArray *pids = bc_procfs_descendants(self->pids);
    for (size_t i = pids->len; i--;)
        if (g_array_index(pids, uint32_t, i) == (uint32_t)getpid())
            g_array_remove_index(pids, i);
    return g_array_prepend_vals(pids, self->pids->data, self->pids->len);
}
