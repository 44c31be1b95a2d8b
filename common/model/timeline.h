/* What each thread and CPU did in each pixel column, at a cost set by the columns, not the events.
 *
 * Each row keeps cumulative times, so a column's share of a state is two look-ups. These calls
 * never read the file: where a window is not in the report's bounded cache, its summary is spread
 * evenly over it. So paint at once, call bc_timeline_load() on a worker, and paint again. */
#pragma once

#include "common/model/report.h"

/* `span` divided into `count` columns, which may reach outside the capture. */
typedef struct {
    BcSpan span;
    uint32_t count;
} BcColumns;

/* The left edge of `column`, or with `count` the right edge of the last. */
static inline int64_t bc_columns_edge_ns(BcColumns columns, uint32_t column)
{
    const int64_t length_ns = bc_span_length_ns(columns.span);
    return columns.span.start_ns + length_ns / columns.count * column +
           length_ns % columns.count * column / columns.count;
}

typedef struct {
    int64_t state_ns[BC_N_STATES]; /* outside the capture a thread is absent */
    uint32_t samples;
} BcThreadColumn;

typedef struct {
    int64_t busy_ns;
    uint32_t thread; /* one that stands for the column, or BC_NO_INDEX where none ran */
    uint32_t samples;
} BcCpuColumn;

/* Each fills `columns.count` elements of `out`. A process or a container is the sum of its
 * threads. */
void bc_timeline_thread(BcReport *report, uint32_t thread, BcColumns columns, BcThreadColumn *out);
void bc_timeline_process(BcReport *report, uint32_t process, BcColumns columns,
                         BcThreadColumn *out);
void bc_timeline_container(BcReport *report, uint32_t container, BcColumns columns,
                           BcThreadColumn *out);
void bc_timeline_cpu(BcReport *report, uint32_t cpu, BcColumns columns, BcCpuColumn *out);

/* Whether bc_timeline_load() would sharpen these columns. It would not where windows are no wider
 * than a column, or where those in view do not fit in the cache. */
bool bc_timeline_wants_load(BcReport *report, BcColumns columns);

/* Decodes the windows in view. It blocks. */
void bc_timeline_load(BcReport *report, BcColumns columns, BcProgress *progress);

/* An unbroken time that a thread spent in one state. */
typedef struct {
    BcSpan span;
    uint32_t thread;
    BcState state;
    uint32_t cpu;
} BcStay;

/* The stay at a moment. These may decode a few windows, and return false where there is none. */
bool bc_timeline_thread_stay(BcReport *report, uint32_t thread, int64_t time_ns, BcStay *stay);
bool bc_timeline_cpu_stay(BcReport *report, uint32_t cpu, int64_t time_ns, BcStay *stay);
