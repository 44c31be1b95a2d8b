/* A half-open stretch of time, in nanoseconds from the start of the capture. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define BC_NS_PER_US INT64_C(1000)
#define BC_NS_PER_MS INT64_C(1000000)
#define BC_NS_PER_S INT64_C(1000000000)

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} BcSpan;

static inline int64_t bc_span_length_ns(BcSpan span)
{
    return MAX(span.end_ns - span.start_ns, 0);
}

/* Has no length where the two do not meet. */
static inline BcSpan bc_span_clip(BcSpan span, BcSpan limits)
{
    return (BcSpan){MAX(span.start_ns, limits.start_ns), MIN(span.end_ns, limits.end_ns)};
}

static inline bool bc_span_contains(BcSpan span, int64_t time_ns)
{
    return span.start_ns <= time_ns && time_ns < span.end_ns;
}

static inline bool bc_span_equal(BcSpan a, BcSpan b)
{
    return a.start_ns == b.start_ns && a.end_ns == b.end_ns;
}
