#include "target/sources/user/watchdog.h"

#include "target/subject/procfs.h"

#include <sys/wait.h>
#include <unistd.h>

struct BcWatchdog {
    int was_greeted; /* atomic */
    GAsyncQueue *reaped;
};

BcWatchdog *bc_watchdog_new(void)
{
    BcWatchdog *self = g_new(BcWatchdog, 1);
    *self = (BcWatchdog){true, g_async_queue_new()};
    return self;
}

void bc_watchdog_free(BcWatchdog *self)
{
    g_async_queue_unref(self->reaped);
    g_free(self);
}

uint32_t bc_watchdog_greet(BcWatchdog *self)
{
    g_atomic_int_set(&self->was_greeted, true);
    return GPOINTER_TO_UINT(g_async_queue_try_pop(self->reaped));
}

/* Only the dead are waited for, as a wait would also take a stop from the tracer. */
static void reap_dead_threads(BcWatchdog *self, uint32_t pid, uint32_t tracer_tid)
{
    g_autoptr(GArray) tids = bc_procfs_threads(pid);
    for (size_t i = 0; i < tids->len; i++) {
        const uint32_t tid = g_array_index(tids, uint32_t, i);
        BcProcStat stat;
        if (tid != pid && bc_procfs_stat(pid, tid, &stat) && stat.state == BC_STATE_ABSENT &&
            bc_procfs_status_number(tid, "TracerPid") == tracer_tid &&
            waitpid((pid_t)tid, NULL, WNOHANG | __WALL) > 0)
            g_async_queue_push(self->reaped, GUINT_TO_POINTER(tid));
    }
}

void bc_watchdog_check(BcWatchdog *self, uint32_t tracer_tid)
{
    BcProcStat tracer;
    if (g_atomic_int_compare_and_exchange(&self->was_greeted, true, false) ||
        !bc_procfs_stat(getpid(), tracer_tid, &tracer) || tracer.state == BC_STATE_RUNNABLE)
        return;
    g_autoptr(GArray) pids = bc_procfs_processes();
    for (size_t i = 0; i < pids->len; i++) {
        const uint32_t pid = g_array_index(pids, uint32_t, i);
        if (bc_procfs_status_number(pid, "Threads") > 1)
            reap_dead_threads(self, pid, tracer_tid);
    }
}
