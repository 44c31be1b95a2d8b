/* Relates the times of files to those of events. */
#pragma once

#include "common/base/span.h"

#include <glib.h>
#include <sys/stat.h>

/* A file's times come from a clock that moves once a tick. */
#define BC_TICK_NS (10 * BC_NS_PER_MS)

/* Now, by the events' clock and as a date. */
typedef struct {
    int64_t ns;
    int64_t unix_ns;
} BcMoment;

/* By the events' clock. Some file systems keep only whole seconds. */
static inline BcSpan bc_moment_last_written(BcMoment now, const struct stat *file)
{
    const int64_t seconds = CLAMP(file->st_mtim.tv_sec, 0, (int64_t)UINT32_MAX);
    const int64_t ns = seconds * BC_NS_PER_S + file->st_mtim.tv_nsec - now.unix_ns + now.ns;
    return (BcSpan){ns, ns + (file->st_mtim.tv_nsec ? BC_TICK_NS : BC_NS_PER_S)};
}
