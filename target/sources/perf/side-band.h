/* perf's records of mappings, execs and code loaded into the kernel, as events. */
#pragma once

#include "target/stream/stream.h"

#include <linux/perf_event.h>

/* Takes MMAP2, KSYMBOL and the COMM of an exec, which gives BC_EVENT_NEW_IMAGE. Ignores the rest.
 */
void bc_side_band_add(BcStream *stream, int64_t time_ns, const struct perf_event_header *record);
