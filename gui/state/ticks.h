/* Round times for a ruler, and moments written with just the digits that a view can tell apart. */
#pragma once

#include "common/base/quantity.h"
#include "common/base/span.h"

typedef struct {
    int64_t first_ns; /* the last labelled tick at or before the view's start */
    int64_t step_ns;  /* between labels: 1, 2 or 5 times a power of ten */
    int64_t minor_ns; /* between the small ticks; it divides `step_ns` */
} BcTicks;

/* The finest ticks that divide `view` into at most `max_steps`. */
BcTicks bc_ticks_for(BcSpan view, int max_steps);

/* Such as 1.250 s, to `precision_ns` or finer. The unit suits `latest_ns`, so that moments which
 * are read together can share one. */
BcQuantity bc_ticks_format(int64_t time_ns, int64_t precision_ns, int64_t latest_ns);
