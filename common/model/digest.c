#include "common/model/digest.h"

#include "common/model/events.h"
#include "common/model/report-private.h"

#include <string.h>

#define RECENT_STACKS 256

/* One thread's rows, which start where the last run's end. */
typedef struct {
    uint32_t thread;
    uint32_t end;
} Run;

/* A run as it is kept. A report has under 2^27 threads, and a long run takes several. */
#define MOST_RUN_ROWS 31
typedef struct {
    uint32_t thread : 27;
    uint32_t n_rows : 5;
} ShortRun;

struct BcDigest {
    size_t bytes;
    size_t n_runs;
    ShortRun *runs;
    uint8_t *stacks;
    size_t stack_bytes;     /* 3 where that is enough. They are read and written 4 at a time */
    uint32_t *weights;      /* NULL where each row weighs 1 */
    uint32_t *high_weights; /* their upper halves; NULL in a window too short to need them */
};

typedef struct {
    uint32_t thread;
    uint32_t stack;
    uint64_t weight;
} Row;

static Row *list_samples(BcReport *report, size_t window, BcSpan range, size_t *count)
{
    g_autoptr(GArray) samples = bc_report_read_samples(report, window);
    Row *rows = g_new(Row, samples->len + 1);
    Row *next = rows;
    for (size_t i = 0; i < samples->len; i++) {
        const BcSampleRow *sample = &g_array_index(samples, BcSampleRow, i);
        if (bc_span_contains(range, sample->time_ns))
            *next++ = (Row){sample->thread, sample->stack, 1};
    }
    *count = next - rows;
    return rows;
}

static Row *list_waits(BcReport *report, size_t window, BcSpan range, size_t *count)
{
    g_autoptr(GArray) changes = bc_events_read_wait_edges(report, window);
    g_autofree uint32_t *latest = g_new0(uint32_t, report->threads->len + 1); /* plus one */
    const BcChangeRow *all = (const BcChangeRow *)changes->data;
    Row *rows = g_new(Row, changes->len + 1);
    Row *next = rows;
    for (uint32_t i = 0; i < changes->len; i++) {
        uint32_t *place = &latest[all[i].thread];
        if (*place) {
            const BcChangeRow *start = &all[*place - 1];
            const BcSpan inside = bc_span_clip((BcSpan){start->time_ns, all[i].time_ns}, range);
            *next++ = (Row){start->thread, MIN(start->stack, report->stacks->len),
                            bc_span_length_ns(inside)};
        }
        *place = bc_state_is_blocked(all[i].state) && !all[i].carried ? i + 1 : 0;
    }
    *count = next - rows;
    return rows;
}

/* Returns the rows with each thread's together, and fills `runs`. */
static Row *group_by_thread(const BcReport *report, const Row *rows, size_t n_rows, Run *runs,
                            size_t *n_runs)
{
    g_autofree uint32_t *places = g_new0(uint32_t, report->threads->len + 1);
    size_t count = 0;
    for (size_t i = 0; i < n_rows; i++) {
        runs[count].thread = rows[i].thread;
        count += !places[rows[i].thread]++;
    }
    for (uint32_t i = 0, start = 0; i < count; start = runs[i++].end) {
        runs[i].end = start + places[runs[i].thread];
        places[runs[i].thread] = start;
    }
    Row *grouped = g_new0(Row, n_rows + 1);
    for (size_t i = 0; i < n_rows; i++)
        grouped[places[rows[i].thread]++] = rows[i];
    *n_runs = count;
    return grouped;
}

/* A thread waits in few places, so a small table finds nearly all repeats. Returns the rows left.
 */
static size_t merge_repeats(Row *rows, Run *runs, size_t n_runs)
{
    uint32_t recent[RECENT_STACKS] = {0};
    uint32_t n_kept = 0;
    for (uint32_t run = 0, i = 0; run < n_runs; runs[run++].end = n_kept) {
        for (const uint32_t first = n_kept; i < runs[run].end; i++) {
            uint32_t *place = &recent[rows[i].stack % RECENT_STACKS];
            if (first <= *place && *place < n_kept && rows[*place].stack == rows[i].stack)
                rows[*place].weight += rows[i].weight;
            else
                rows[ *place = n_kept++] = rows[i];
        }
    }
    return n_kept;
}

static BcDigest *pack(const Row *rows, size_t n_rows, const Run *runs, size_t n_runs,
                      size_t stack_bytes, size_t weight_words)
{
    const size_t n_words = weight_words * n_rows, most_runs = n_runs + n_rows / MOST_RUN_ROWS;
    const size_t bytes = sizeof(BcDigest) + n_words * sizeof(uint32_t) +
                         most_runs * sizeof(ShortRun) + n_rows * stack_bytes + 1;
    BcDigest *self = g_malloc(bytes);
    uint32_t *words = (uint32_t *)(self + 1);
    ShortRun *short_runs = (ShortRun *)(words + n_words);
    *self = (BcDigest){
        .bytes = bytes,
        .runs = short_runs,
        .stacks = (uint8_t *)(short_runs + most_runs),
        .stack_bytes = stack_bytes,
        .weights = weight_words ? words : NULL,
        .high_weights = weight_words > 1 ? words + n_rows : NULL,
    };
    for (size_t run = 0, row = 0; run < n_runs; row = runs[run++].end)
        for (; row < runs[run].end; row += MOST_RUN_ROWS)
            self->runs[self->n_runs++] =
                (ShortRun){runs[run].thread, MIN(runs[run].end - row, MOST_RUN_ROWS)};
    for (size_t i = 0; i < n_rows; i++) {
        memcpy(self->stacks + i * stack_bytes, &rows[i].stack, sizeof(uint32_t));
        for (size_t word = 0; word < weight_words; word++)
            words[word * n_rows + i] = rows[i].weight >> 32 * word;
    }
    return self;
}

BcDigest *bc_digest_new(BcReport *report, BcDigestKind kind, size_t window, BcSpan range)
{
    const bool is_weighed = kind == BC_DIGEST_WAITS;
    size_t n_rows, n_runs;
    g_autofree Row *listed =
        (is_weighed ? list_waits : list_samples)(report, window, range, &n_rows);
    g_autofree Run *runs = g_new0(Run, n_rows + 1);
    g_autofree Row *rows = group_by_thread(report, listed, n_rows, runs, &n_runs);
    if (is_weighed)
        n_rows = merge_repeats(rows, runs, n_runs);

    const bool is_long = bc_span_length_ns(bc_report_window_at(report, window)->span) > UINT32_MAX;
    const size_t stack_bytes = report->stacks->len < 1U << 24 ? 3 : 4;
    return pack(rows, n_rows, runs, n_runs, stack_bytes, is_weighed ? 1 + is_long : 0);
}

size_t bc_digest_bytes(const BcDigest *self)
{
    return self->bytes;
}

static inline uint32_t stack_at(const uint8_t *stacks, size_t stack_bytes, size_t row)
{
    uint32_t word;
    memcpy(&word, stacks + row * stack_bytes, sizeof word);
    return word & UINT32_MAX >> 8 * (sizeof word - stack_bytes);
}

static void add_rows(const BcDigest *self, size_t first, size_t end, uint64_t *weights)
{
    const uint8_t *stacks = self->stacks;
    const size_t stack_bytes = self->stack_bytes;
    const uint32_t *own = self->weights;
    for (size_t i = first; i < end; i++)
        weights[stack_at(stacks, stack_bytes, i)] += own ? own[i] : 1;
    for (size_t i = first; self->high_weights && i < end; i++)
        weights[stack_at(stacks, stack_bytes, i)] += (uint64_t)self->high_weights[i] << 32;
}

void bc_digest_add_to(const BcDigest *self, const bool *threads, uint64_t *weights)
{
    /* Neighbouring runs go in one loop, which lets its cache misses overlap. */
    size_t first = 0, end = 0;
    for (size_t i = 0; i < self->n_runs; end += self->runs[i++].n_rows) {
        if (!threads[self->runs[i].thread]) {
            add_rows(self, first, end, weights);
            first = end + self->runs[i].n_rows;
        }
    }
    add_rows(self, first, end, weights);
}
