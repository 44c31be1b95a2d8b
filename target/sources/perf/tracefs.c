#include "target/sources/perf/tracefs.h"

#include "target/sources/refusal.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOUNT_POINT "/sys/kernel/tracing"
#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)
#define MAX_FORMAT_BYTES 8192

/* <linux/mount.h> clashes with older C libraries' <sys/mount.h>. */
#define NEW_MOUNT_CLOEXEC 1
#define NEW_MOUNT_CREATE 6

/* From Linux 5.2. */
static int open_detached_mount(void)
{
    const int context_fd = (int)syscall(SYS_fsopen, "tracefs", NEW_MOUNT_CLOEXEC);
    if (context_fd < 0)
        return -1;
    int root_fd = -1;
    if (syscall(SYS_fsconfig, context_fd, NEW_MOUNT_CREATE, NULL, NULL, 0) == 0)
        root_fd = (int)syscall(SYS_fsmount, context_fd, NEW_MOUNT_CLOEXEC, 0);
    close(context_fd);
    if (root_fd < 0)
        return -1;
    const int fd = openat(root_fd, "events", FOLDER_FLAGS);
    close(root_fd);
    return fd;
}

/* The namespace ends with this thread. */
static void *open_in_own_namespace(void *data)
{
    int *fd = data;
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
        mount("tracefs", MOUNT_POINT, "tracefs", 0, NULL) == 0)
        *fd = open(MOUNT_POINT "/events", FOLDER_FLAGS);
    return NULL;
}

int bc_tracefs_open(GError **error)
{
    int fd = open(MOUNT_POINT "/events", FOLDER_FLAGS);
    const int errnum = errno;
    if (fd < 0)
        fd = open_detached_mount();
    if (fd < 0)
        g_thread_join(g_thread_new("bc-tracefs", open_in_own_namespace, &fd));

    /* Looking inside this folder would mount it for everybody, so only see whether it has been. */
    if (fd < 0) {
        const int root_fd = open("/sys/kernel/debug/tracing", O_PATH | O_CLOEXEC);
        if (root_fd >= 0) {
            fd = openat(root_fd, "events", FOLDER_FLAGS);
            close(root_fd);
        }
    }
    if (fd < 0)
        bc_refuse(error, BC_CALL_TRACEFS, errnum, "cannot read " MOUNT_POINT "/events");
    return fd;
}

/*	field:long prev_state;	offset:32;	size:8;	signed:1; */
static bool find_field(const char *text, const char *name, BcPerfField *field)
{
    g_autofree char *key = g_strdup_printf(" %s;\toffset:", name);
    const char *found = strstr(text, key);
    if (!found)
        return false;
    char *rest;
    const unsigned long offset = strtoul(found + strlen(key), &rest, 10);
    if (!g_str_has_prefix(rest, ";\tsize:"))
        return false;
    const unsigned long bytes = strtoul(rest + strlen(";\tsize:"), NULL, 10);
    *field = (BcPerfField){offset, bytes};
    return offset <= UINT16_MAX && bytes && bytes <= sizeof(uint64_t);
}

bool bc_tracefs_parse_format(const char *text, const char *field, uint64_t *id,
                             BcPerfLayout *layout)
{
    const char *id_line = strstr(text, "\nID: ");
    *id = id_line ? strtoull(id_line + strlen("\nID: "), NULL, 10) : 0;
    return *id && find_field(text, "common_flags", &layout->flags) &&
           find_field(text, "common_pid", &layout->host_tid) &&
           (!field || find_field(text, field, &layout->value));
}

bool bc_tracefs_read(int events_fd, const char *name, const char *field, uint64_t *id,
                     BcPerfLayout *layout, GError **error)
{
    g_autofree char *path = g_strconcat(name, "/format", NULL);
    const int fd = openat(events_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return bc_refuse(error, BC_CALL_TRACEFS, errno, "cannot read the tracepoint %s", name);

    char text[MAX_FORMAT_BYTES + 1];
    size_t bytes = 0;
    for (ssize_t count; (count = read(fd, text + bytes, MAX_FORMAT_BYTES - bytes)) > 0;)
        bytes += count;
    close(fd);
    text[bytes] = '\0';
    return bc_tracefs_parse_format(text, field, id, layout) ||
           bc_refuse(error, BC_CALL_TRACEFS, EINVAL, "cannot use the format of the tracepoint %s",
                     name);
}
