#include "target/sources/bpf/kernel-release.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define VERSION(major, minor, patch) (((major)*1000L + (minor)) * 1000 + (patch))

static long parse_version(const char *text)
{
    long parts[3] = {0};
    for (int i = 0; i < 3 && g_ascii_isdigit(*text); i++) {
        char *end;
        const long part = strtol(text, &end, 10);
        parts[i] = MIN(part, 999);
        text = *end == '.' ? end + 1 : "";
    }
    return VERSION(parts[0], parts[1], parts[2]);
}

static long upstream_version(const BcKernelRelease *self)
{
    const char *debian = strstr(self->version, "Debian ");
    const char *ubuntu = self->signature ? strrchr(self->signature, ' ') : NULL;
    const long stated = parse_version(self->release);
    long upstream = stated;
    if (debian)
        upstream =
            parse_version(debian + strlen("Debian ") + (strstr(debian, "Debian 1:") ? 2 : 0));
    else if (ubuntu)
        upstream = parse_version(ubuntu + 1);
    return upstream / 1000 == stated / 1000 ? upstream : stated;
}

bool bc_kernel_release_hangs_on_user_reads(const BcKernelRelease *self)
{
    const long version = upstream_version(self);
    return (version >= VERSION(5, 19, 0) && version < VERSION(6, 1, 36)) ||
           (version >= VERSION(6, 2, 0) && version < VERSION(6, 3, 10));
}

bool bc_kernel_release_recurses_on_softirq_raise(const BcKernelRelease *self)
{
    return strstr(self->version, "PREEMPT") && upstream_version(self) < VERSION(6, 1, 0);
}

bool bc_kernel_release_is_realtime(const BcKernelRelease *self)
{
    return strstr(self->version, "PREEMPT_RT") || strstr(self->version, "PREEMPT RT");
}

const BcKernelRelease *bc_kernel_release_running(void)
{
    static struct utsname names;
    static char *signature;
    static BcKernelRelease running;
    if (!running.release) {
        uname(&names);
        g_file_get_contents("/proc/version_signature", &signature, NULL, NULL);
        running = (BcKernelRelease){names.release, names.version, signature};
    }
    return &running;
}
