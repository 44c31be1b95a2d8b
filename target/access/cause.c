#include "target/access/cause.h"

#include "common/base/error.h"

#include <errno.h>

G_GNUC_PRINTF(2, 3) static BcCause cause(BcCauseKind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return (BcCause){kind, text};
}

static bool is_denial(const GError *refusal)
{
    return bc_refusal_errno(refusal) == EPERM || bc_refusal_errno(refusal) == EACCES;
}

static bool lacks(const BcSurroundings *around, uint64_t caps)
{
    return bc_caps_missing(caps, bc_surroundings_caps(around));
}

static BcCause unexplained(const GError *refusal)
{
    if (is_denial(refusal))
        return cause(BC_CAUSE_SECURITY_MODULE,
                     "%s, perhaps by a security module such as SELinux or AppArmor",
                     refusal->message);
    return cause(BC_CAUSE_UNKNOWN, "%s", refusal->message);
}

static BcCause filtered(const BcSurroundings *around, const char *call)
{
    return cause(BC_CAUSE_SECCOMP, "%s seccomp filter denies %s",
                 around->engine ? "this container's" : "a", call);
}

static BcCause locked_memory(const BcSurroundings *around)
{
    if (around->memlock_bytes == BC_UNLIMITED)
        return cause(BC_CAUSE_UNKNOWN, "the kernel had no memory for larger buffers");
    return cause(BC_CAUSE_LOCKED_MEMORY, "locked memory is limited to %" G_GUINT64_FORMAT " KiB",
                 around->memlock_bytes >> 10);
}

static BcCause locked_down(void)
{
    return cause(BC_CAUSE_LOCKDOWN, "the kernel is in lockdown, for confidentiality");
}

BcCause bc_cause_of_no_pmu(void)
{
    return cause(BC_CAUSE_HARDWARE, "this machine has no hardware counters (PMU)");
}

static BcCause cause_for_bpf(const GError *refusal, const BcSurroundings *around)
{
    if (around->bpf == BC_REACH_ABSENT)
        return cause(BC_CAUSE_KERNEL, "this kernel was built without bpf() (CONFIG_BPF_SYSCALL)");
    if (around->predates_cap_bpf)
        return cause(BC_CAUSE_KERNEL, "this kernel is older than Linux 5.8, which BPF needs");
    if (around->bpf == BC_REACH_FILTERED)
        return filtered(around, "bpf");
    if (around->is_locked_down)
        return locked_down();
    if (around->in_user_namespace)
        return cause(BC_CAUSE_USER_NAMESPACE, "BPF cannot be used in a user namespace");

    const uint64_t missing = bc_caps_missing(BC_CAP_BPF | BC_CAP_PERFMON, around->effective_caps);
    if (missing) {
        g_autofree char *names = bc_caps_join(missing, "CAP_", " and ");
        return cause(BC_CAUSE_CAPABILITY, "BPF needs %s%s", around->uid ? "root, or " : "", names);
    }
    if (around->lacks_tracing)
        return cause(BC_CAUSE_KERNEL, "this kernel was built without tracing (CONFIG_BPF_EVENTS)");
    if (bc_refusal_errno(refusal) == EPERM && around->bpf_locks_memory &&
        around->memlock_bytes != BC_UNLIMITED)
        return locked_memory(around);
    if (is_denial(refusal))
        return unexplained(refusal);
    /* Without securityfs, as in a container, lockdown may not show. */
    return cause(BC_CAUSE_KERNEL, "this kernel lacks BPF tracing, or is in lockdown: %s",
                 refusal->message);
}

/* Its text is NULL where the target is no obstacle. */
static BcCause cause_in_target(const BcSurroundings *around)
{
    const uint32_t pid = around->target.pid;
    if (around->target.is_foreign && lacks(around, BC_CAP_SYS_PTRACE))
        return cause(BC_CAUSE_TARGET, "process %u is another user's", pid);
    if (around->target.is_undumpable && lacks(around, BC_CAP_SYS_PTRACE))
        return cause(BC_CAUSE_TARGET, "process %u is not dumpable, so only root may look into it",
                     pid);
    return (BcCause){0};
}

static BcCause paranoid(const BcSurroundings *around, const char *effect, uint64_t cap)
{
    if (around->in_user_namespace)
        return cause(BC_CAUSE_USER_NAMESPACE,
                     "perf_event_paranoid is %d, which %s, and in a user namespace no capability "
                     "lifts that",
                     around->paranoid, effect);
    g_autofree char *name = bc_caps_join(cap, "CAP_", "");
    const bool perfmon_is_in_vain = around->effective_caps & BC_CAP_PERFMON;
    return cause(BC_CAUSE_PARANOID, "perf_event_paranoid is %d, which %s without %s%s",
                 around->paranoid, effect, name,
                 perfmon_is_in_vain ? " (CAP_PERFMON is not enough)" : "");
}

static BcCause cause_for_denied_event(const GError *refusal, const BcSurroundings *around)
{
    const BcCall call = bc_refusal_call(refusal);
    const uint64_t perfmon = around->predates_cap_bpf ? BC_CAP_SYS_ADMIN : BC_CAP_PERFMON;
    if (around->paranoid_forbids_all && lacks(around, BC_CAP_SYS_ADMIN))
        return paranoid(around, "forbids all perf events", BC_CAP_SYS_ADMIN);

    const bool is_wide =
        call == BC_CALL_PERF_KERNEL || call == BC_CALL_PERF_CPU || call == BC_CALL_PERF_TRACEPOINT;
    if (is_wide && around->paranoid >= 0 && lacks(around, perfmon))
        return paranoid(around,
                        around->paranoid >= 2   ? "allows only your own user code"
                        : around->paranoid == 1 ? "allows only your own processes"
                                                : "forbids tracepoints",
                        perfmon);
    const BcCause in_target = cause_in_target(around);
    if (in_target.text)
        return in_target;
    return around->is_locked_down ? locked_down() : unexplained(refusal);
}

static BcCause cause_for_perf(const GError *refusal, const BcSurroundings *around)
{
    const BcCall call = bc_refusal_call(refusal);
    if (around->perf == BC_REACH_ABSENT)
        return cause(BC_CAUSE_KERNEL,
                     "this kernel was built without perf events (CONFIG_PERF_EVENTS)");
    if (around->perf == BC_REACH_FILTERED)
        return filtered(around, "perf_event_open");
    if (is_denial(refusal))
        return cause_for_denied_event(refusal, around);
    if (call == BC_CALL_PERF_HARDWARE)
        return around->lacks_pmu || bc_refusal_errno(refusal) == ENOENT
                   ? bc_cause_of_no_pmu()
                   : cause(BC_CAUSE_HARDWARE, "%s", refusal->message);
    if (call == BC_CALL_PERF_BRANCHES)
        return cause(BC_CAUSE_HARDWARE, "this machine's CPU offers no branch records");
    return unexplained(refusal);
}

BcCause bc_cause_of_no_tracepoints(const BcSurroundings *around)
{
    if (around->lacks_tracing)
        return cause(BC_CAUSE_KERNEL, "this kernel was built without tracepoints (CONFIG_FTRACE)");
    return around->is_locked_down ? locked_down() : (BcCause){0};
}

static BcCause cause_for_tracefs(const GError *refusal, const BcSurroundings *around)
{
    const BcCause lasting = bc_cause_of_no_tracepoints(around);
    if (lasting.text)
        return lasting;
    if (around->lacks_tracefs_mount)
        return cause(BC_CAUSE_TRACEFS, "tracefs, which lists the tracepoints, is not mounted");
    if (is_denial(refusal) && (around->uid || around->in_user_namespace))
        return cause(BC_CAUSE_TRACEFS, "only root may read tracefs, which lists the tracepoints");
    return unexplained(refusal);
}

static BcCause cause_for_ptrace(const GError *refusal, const BcSurroundings *around)
{
    if (around->ptrace != BC_REACH_KERNEL)
        return filtered(around, "ptrace");
    if (!is_denial(refusal))
        return unexplained(refusal);
    if (around->yama_scope >= 3)
        return cause(BC_CAUSE_YAMA, "Yama's ptrace_scope is 3, which forbids all tracing");
    if (around->target.tracer_pid)
        return cause(BC_CAUSE_TARGET, "process %u is already traced, by process %u",
                     around->target.pid, around->target.tracer_pid);
    const BcCause in_target = cause_in_target(around);
    if (in_target.text)
        return in_target;
    if (!lacks(around, BC_CAP_SYS_PTRACE))
        return unexplained(refusal);

    if (around->yama_scope == 2)
        return cause(BC_CAUSE_YAMA,
                     "Yama's ptrace_scope is 2, which forbids tracing without CAP_SYS_PTRACE");
    if (around->yama_scope == 1 && bc_refusal_call(refusal) == BC_CALL_PTRACE_OTHER)
        return cause(BC_CAUSE_YAMA, "Yama's ptrace_scope is 1, so without CAP_SYS_PTRACE only a "
                                    "command that bpfcollect starts can be traced");
    return unexplained(refusal);
}

BcCause bc_cause_of_refusal(const GError *refusal, const BcSurroundings *around)
{
    switch (bc_refusal_call(refusal)) {
    case BC_CALL_NONE:
        return unexplained(refusal);
    case BC_CALL_BPF:
    case BC_CALL_BPF_KERNEL:
        return cause_for_bpf(refusal, around);
    case BC_CALL_PERF_RING:
        return locked_memory(around);
    case BC_CALL_TRACEFS:
        return cause_for_tracefs(refusal, around);
    case BC_CALL_PTRACE_OWN:
    case BC_CALL_PTRACE_OTHER:
        return cause_for_ptrace(refusal, around);
    default:
        return cause_for_perf(refusal, around);
    }
}

BcCause bc_cause_of_no_kernel_names(const GError *error, const BcSurroundings *around)
{
    if (g_error_matches(error, BC_ERROR, BC_ERROR_NOT_FOUND))
        return cause(BC_CAUSE_KERNEL, "there is no /proc/kallsyms (CONFIG_KALLSYMS)");
    if (!g_error_matches(error, BC_ERROR, BC_ERROR_PERMISSION))
        return unexplained(error);
    if (around->kptr_restrict >= 2)
        return cause(BC_CAUSE_KPTR_RESTRICT,
                     "kptr_restrict is %d, which hides the kernel's addresses even from root",
                     around->kptr_restrict);
    if (around->in_user_namespace)
        return cause(BC_CAUSE_USER_NAMESPACE,
                     "the kernel hides its addresses from a user namespace");
    if (lacks(around, BC_CAP_SYSLOG))
        return cause(BC_CAUSE_CAPABILITY, "the kernel hides its addresses without CAP_SYSLOG");
    return unexplained(error);
}

const char *bc_cause_name(BcCauseKind kind)
{
    static const char *const names[] = {
        [BC_CAUSE_UNKNOWN] = "unknown",
        [BC_CAUSE_SECCOMP] = "seccomp",
        [BC_CAUSE_PARANOID] = "paranoid",
        [BC_CAUSE_CAPABILITY] = "capability",
        [BC_CAUSE_USER_NAMESPACE] = "user_namespace",
        [BC_CAUSE_LOCKDOWN] = "lockdown",
        [BC_CAUSE_YAMA] = "yama",
        [BC_CAUSE_KPTR_RESTRICT] = "kptr_restrict",
        [BC_CAUSE_KERNEL] = "kernel",
        [BC_CAUSE_HARDWARE] = "hardware",
        [BC_CAUSE_LOCKED_MEMORY] = "locked_memory",
        [BC_CAUSE_TRACEFS] = "tracefs",
        [BC_CAUSE_PROC] = "proc",
        [BC_CAUSE_TARGET] = "target",
        [BC_CAUSE_SECURITY_MODULE] = "security_module",
        [BC_CAUSE_BACKEND] = "backend",
    };
    return names[kind];
}
