#include "target/subject/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/uio.h>
#include <unistd.h>

ssize_t bc_memory_read(uint32_t tid, uint64_t address, void *to, size_t bytes)
{
    const struct iovec local = {to, bytes};
    const struct iovec remote = {GSIZE_TO_POINTER(address), bytes};
    ssize_t count = process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0);
    if (count >= 0 || errno == EFAULT || errno == ESRCH)
        return count;

    /* Older seccomp profiles allow ptrace and deny that call. */
    g_autofree char *path = g_strdup_printf("/proc/%u/mem", tid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    count = pread(fd, to, bytes, (off_t)address);
    close(fd);
    return count;
}

bool bc_memory_may_read(uint32_t tid)
{
    char byte;
    return bc_memory_read(tid, 0, &byte, 1) >= 0 || (errno != EACCES && errno != EPERM);
}
