#include "common/base/file-copy.h"

#include <errno.h>
#include <sys/sendfile.h>

bool bc_file_copy_bytes(int from_fd, off_t position, off_t end, int to_fd)
{
    while (position < end) {
        const ssize_t count = sendfile(to_fd, from_fd, &position, end - position);
        if (count == 0)
            errno = ENODATA;
        if (count <= 0 && errno != EINTR)
            return false;
    }
    return true;
}
