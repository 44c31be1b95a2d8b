#include "target/subject/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

static ssize_t read_through_proc(uint32_t tid, const struct iovec *places, size_t count, char *to)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/mem", tid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t total = 0;
    ssize_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes = pread(fd, to + total, places[i].iov_len, (off_t)places[i].iov_base);
        total += MAX(bytes, 0);
        if (bytes != (ssize_t)places[i].iov_len)
            break;
    }
    close(fd);
    return total ?: bytes;
}

ssize_t bc_memory_gather(uint32_t tid, const struct iovec *places, size_t count, void *to)
{
    struct iovec local = {to};
    for (size_t i = 0; i < count; i++)
        local.iov_len += places[i].iov_len;
    const ssize_t bytes = process_vm_readv((pid_t)tid, &local, 1, places, count, 0);

    /* Older seccomp profiles deny that call, even where they allow ptrace. */
    return bytes >= 0 || errno == EFAULT || errno == ESRCH
               ? bytes
               : read_through_proc(tid, places, count, to);
}

ssize_t bc_memory_read(uint32_t tid, uint64_t address, void *to, size_t bytes)
{
    return bc_memory_gather(tid, &(struct iovec){GSIZE_TO_POINTER(address), bytes}, 1, to);
}

bool bc_memory_may_read(uint32_t tid)
{
    char byte;
    return bc_memory_read(tid, 0, &byte, 1) >= 0 || (errno != EACCES && errno != EPERM);
}
