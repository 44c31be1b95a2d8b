/* Tracepoints' ids and the places of their fields, which differ between kernels. */
#pragma once

#include "target/sources/perf/records.h"

/* Returns a descriptor of tracefs's folder `events`, or -1 with a refusal. Where tracefs is not
 * mounted and we may mount it, the mount is one that nobody else sees, and ends with the
 * descriptor. */
int bc_tracefs_open(GError **error);

/* `name` is such as "sched/sched_switch", and `field`, which may be NULL, becomes the layout's
 * value. */
bool bc_tracefs_read(int events_fd, const char *name, const char *field, uint64_t *id,
                     BcPerfLayout *layout, GError **error);

/* The same from the text of a format file. Returns false where something is not there. */
bool bc_tracefs_parse_format(const char *text, const char *field, uint64_t *id,
                             BcPerfLayout *layout);
