#include "common/analysis/wait-calls.h"

#include "common/analysis/paths.h"

#include <string.h>

static bool mentions(char **names, const char *const *signs)
{
    for (; *names; names++)
        for (const char *const *sign = signs; *sign; sign++)
            if (strstr(*names, *sign))
                return true;
    return false;
}

BcWaitCall bc_wait_call_in(const BcReport *report, uint32_t stack, uint8_t *known)
{
    static const char *const locks[] = {
        "mutex_lock",      "mutex_timedlock",
        "mutex_clocklock", "lll_lock_wait",
        "pthread_rwlock_", "rwsem_down",
        "lock_contended",  "lock_slow",
        "LockSlow",        "sys_flock",
        "fcntl_setlk",     "futex_lock_pi",
        BC_GIL_LABEL,      NULL,
    };
    static const char *const joins[] = {
        "pthread_join",
        "pthread_clockjoin",
        "pthread_timedjoin",
        "thrd_join",
        "wait4",
        "waitid",
        "waitpid",
        NULL,
    };
    static const char *const exits[] = {"do_exit_[k]", NULL};
    if (stack == BC_NO_INDEX)
        return BC_WAIT_CALL_OTHER;
    if (!known[stack]) {
        g_auto(GStrv) names = bc_paths_frame_names(report, stack);
        BcWaitCall call = BC_WAIT_CALL_OTHER;
        if (mentions(names, locks))
            call = BC_WAIT_CALL_LOCK;
        else if (mentions(names, joins))
            call = BC_WAIT_CALL_JOIN;
        else if (mentions(names, exits))
            call = BC_WAIT_CALL_EXIT;
        known[stack] = call + 1;
    }
    return known[stack] - 1;
}
