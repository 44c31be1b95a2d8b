/* A descriptor that is -1 once it is closed. */
#pragma once

#include <unistd.h>

static inline void bc_descriptor_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
