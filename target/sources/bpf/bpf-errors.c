#include "target/sources/bpf/bpf-errors.h"

#include <bpf/libbpf.h>
#include <errno.h>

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

bool bc_bpf_errors_fail(GError **error, int errnum, const char *action)
{
    bc_refuse(error, BC_CALL_BPF, errnum, "cannot %s", action);
    const bool is_plain = errnum == EPERM || errnum == ENOSYS;
    if (error && *first_warning && !is_plain) {
        g_autofree char *message = (*error)->message;
        (*error)->message = g_strdup_printf("%s (%s)", message, g_strchomp(first_warning));
    }
    return false;
}
