#include "target/subject/reaper.h"

#include <glib.h>
#include <sys/wait.h>

static struct {
    GMutex lock;
    bool is_tracing;
    pid_t watched;
    bool has_exited;
    int status;
} reaper;

void bc_reaper_watch(pid_t pid)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reaper.lock);
    reaper.watched = pid;
    reaper.has_exited = false;
}

static bool reap(pid_t which)
{
    int status;
    const pid_t pid = waitpid(which, &status, WNOHANG | __WALL);
    if (pid > 0 && pid == reaper.watched && !reaper.has_exited && !WIFSTOPPED(status)) {
        reaper.has_exited = true;
        reaper.status = status;
    }
    return pid > 0;
}

bool bc_reaper_poll(int *status)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reaper.lock);
    while (!reaper.is_tracing && reap(-1))
        continue;
    *status = reaper.status;
    return reaper.has_exited;
}

void bc_reaper_set_tracing(bool is_tracing)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reaper.lock);
    reaper.is_tracing = is_tracing;
}

void bc_reaper_reap(pid_t tid)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reaper.lock);
    reap(tid);
}
