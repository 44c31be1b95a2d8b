/* Copying between open files, inside the kernel. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Appends the bytes from `position` to `end`. Where it fails, errno says why. */
bool bc_file_copy_bytes(int from_fd, off_t position, off_t end, int to_fd);
