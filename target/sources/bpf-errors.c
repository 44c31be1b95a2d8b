#include "target/sources/bpf-errors.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

static char first_warning[256];

G_GNUC_PRINTF(2, 0)
static int on_libbpf_message(enum libbpf_print_level level, const char *format, va_list args)
{
    if (g_getenv("BPFCOLLECT_DEBUG"))
        return vfprintf(stderr, format, args);
    if (level == LIBBPF_WARN && !*first_warning)
        g_vsnprintf(first_warning, sizeof first_warning, format, args);
    return 0;
}

void bc_bpf_errors_capture(void)
{
    libbpf_set_print(on_libbpf_message);
}

static bool has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static char *advice_for(int errnum)
{
    const bool is_denied = errnum == EPERM || errnum == EACCES;
    const bool is_capable =
        has_capability(CAP_SYS_ADMIN) || (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
    if (errnum == ENOSYS)
        return g_strdup("this kernel, or a seccomp filter, offers no such call; recording needs "
                        "Linux 5.8 or later with BPF and perf events");
    if (is_denied && geteuid() != 0 && !is_capable)
        return g_strdup("recording needs root: run it again with sudo (--run-as USER keeps the "
                        "command unprivileged)");
    if (is_denied && !is_capable)
        return g_strdup("root here lacks CAP_BPF and CAP_PERFMON: record from the host, or start "
                        "the container with --cap-add SYS_ADMIN");
    if (errnum == EPERM)
        return g_strdup("a user namespace, a seccomp filter or kernel lockdown denies it: record "
                        "from the host, as root");
    return g_strdup_printf("%s%srecording needs Linux 5.8 or later; set BPFCOLLECT_DEBUG=1 for "
                           "libbpf's log",
                           g_strchomp(first_warning), *first_warning ? "\n  " : "");
}

bool bc_bpf_errors_fail(GError **error, int errnum, const char *action)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *advice = advice_for(errnum);
    bc_fail_errno(&cause, errnum, "cannot %s", action);
    return bc_fail(error, cause->code, "%s\n  %s", cause->message, advice);
}
