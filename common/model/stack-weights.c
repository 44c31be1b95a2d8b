#include "common/model/stack-weights.h"

#include "common/format/varint.h"
#include "common/model/digest.h"
#include "common/model/events.h"
#include "common/model/read-ahead.h"
#include "common/model/report-private.h"

#include <malloc.h>
#include <sys/resource.h>

/* Enough for some 130 million events. Windows past it are read each time. */
#define DIGEST_LIMIT_BYTES (256U << 20)
#define PREPARER_NICENESS 10

/* One thread's carried waits. */
typedef struct {
    GByteArray *earlier; /* varints: the gap before each, its length, its stack; NULL until one */
    int64_t earlier_end_ns;
    BcSpan latest; /* which a later row may replace */
    uint32_t latest_stack;
} Carried;

struct BcStackWeights {
    BcReport *report;
    GThread *preparer;
    BcProgress preparing;

    GMutex lock;
    BcDigest **digests[BC_N_DIGEST_KINDS]; /* by window */
    size_t digest_bytes;
    Carried *carried; /* by thread; never changes once all windows are listed */
    size_t n_listed;
};

BcStackWeights *bc_stack_weights_new(BcReport *report)
{
    BcStackWeights *self = g_new0(BcStackWeights, 1);
    self->report = report;
    g_mutex_init(&self->lock);
    for (size_t kind = 0; kind < BC_N_DIGEST_KINDS; kind++)
        self->digests[kind] = g_new0(BcDigest *, report->windows->len);
    self->carried = g_new0(Carried, report->threads->len);
    return self;
}

void bc_stack_weights_free(BcStackWeights *self)
{
    bc_progress_cancel(&self->preparing);
    if (self->preparer)
        g_thread_join(self->preparer);
    for (size_t kind = 0; kind < BC_N_DIGEST_KINDS; kind++) {
        for (size_t i = 0; i < self->report->windows->len; i++)
            g_free(self->digests[kind][i]);
        g_free(self->digests[kind]);
    }
    for (size_t i = 0; i < self->report->threads->len; i++)
        g_clear_pointer(&self->carried[i].earlier, g_byte_array_unref);
    g_free(self->carried);
    g_mutex_clear(&self->lock);
    g_free(self);
}

typedef struct {
    BcStackWeights *store;
    BcDigestKind kind;
    BcSpan range;
} Query;

/* NULL where the range cuts the window, or its digest is not kept. */
static const BcDigest *find_kept(const Query *query, size_t window)
{
    const BcSpan span = bc_report_window_at(query->store->report, window)->span;
    return bc_span_equal(bc_span_clip(span, query->range), span)
               ? g_atomic_pointer_get(&query->store->digests[query->kind][window])
               : NULL;
}

/* Returns NULL where find_kept() has the digest. */
static void *make_digest(size_t window, void *data)
{
    const Query *query = data;
    BcStackWeights *self = query->store;
    if (find_kept(query, window))
        return NULL;
    BcDigest *digest = bc_digest_new(self->report, query->kind, window, query->range);
    const BcSpan span = bc_report_window_at(self->report, window)->span;

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    BcDigest **slot = &self->digests[query->kind][window];
    if (*slot || !bc_span_equal(bc_span_clip(span, query->range), span) ||
        self->digest_bytes > DIGEST_LIMIT_BYTES)
        return digest;
    self->digest_bytes += bc_digest_bytes(digest);
    g_atomic_pointer_set(slot, digest);
    return NULL;
}

static bool add_digests(Query query, const bool *threads, uint64_t *weights, BcProgress *progress)
{
    size_t first, end;
    bc_report_find_windows(query.store->report, query.range, &first, &end);
    /* Handing windows between threads would cost more than adding up those that are kept. */
    size_t n_missing = 0;
    for (size_t i = first; i < end; i++)
        n_missing += !find_kept(&query, i);
    g_autoptr(BcReadAhead) ahead =
        n_missing > 2 ? bc_read_ahead_new(first, end, make_digest, g_free, &query) : NULL;

    for (size_t i = first; i < end; i++) {
        if (!bc_progress_step(progress, i - first, end - first))
            return false;
        g_autofree BcDigest *own = ahead ? bc_read_ahead_take(ahead) : make_digest(i, &query);
        bc_digest_add_to(own ?: find_kept(&query, i), threads, weights);
    }
    return true;
}

bool bc_report_add_samples(BcReport *self, BcSpan range, const bool *threads, uint64_t *weights,
                           BcProgress *progress)
{
    return add_digests((Query){self->weights, BC_DIGEST_SAMPLES, range}, threads, weights,
                       progress);
}

static void pack_latest(Carried *carried, int64_t at_most_ns)
{
    const BcSpan span = {carried->latest.start_ns, MIN(carried->latest.end_ns, at_most_ns)};
    uint8_t bytes[3 * BC_VARINT_MAX_BYTES];
    uint8_t *out = bc_varint_put(bytes, span.start_ns - carried->earlier_end_ns);
    out = bc_varint_put(bc_varint_put(out, bc_span_length_ns(span)), carried->latest_stack);
    g_byte_array_append(carried->earlier, bytes, out - bytes);
    carried->earlier_end_ns = span.end_ns;
}

/* The last row for a thread and start wins. */
static void list_row(BcStackWeights *self, const BcWaitRow *row)
{
    Carried *carried = &self->carried[row->thread];
    if (!carried->earlier)
        carried->earlier = g_byte_array_new();
    else if (carried->latest.start_ns < row->start_ns)
        pack_latest(carried, row->start_ns);
    else if (carried->latest.start_ns > row->start_ns)
        return;
    const int64_t end_ns = self->report->info.span.end_ns;
    carried->latest = (BcSpan){
        row->start_ns, row->blocked_ns == BC_NOT_YET ? end_ns : row->start_ns + row->blocked_ns};
    carried->latest_stack = MIN(row->stack, self->report->stacks->len);
}

static void add_carried(const Carried *carried, BcSpan range, uint64_t *weights)
{
    const uint8_t *in = carried->earlier->data;
    const uint8_t *end = in ? in + carried->earlier->len : NULL;
    uint64_t gap_ns, length_ns, stack;
    for (BcSpan span = {0};
         span.end_ns < range.end_ns && in != end && bc_varint_get(&in, end, &gap_ns) &&
         bc_varint_get(&in, end, &length_ns) && bc_varint_get(&in, end, &stack);) {
        span.start_ns = span.end_ns + (int64_t)gap_ns;
        span.end_ns = span.start_ns + (int64_t)length_ns;
        weights[stack] += bc_span_length_ns(bc_span_clip(span, range));
    }
    weights[carried->latest_stack] += bc_span_length_ns(bc_span_clip(carried->latest, range));
}

static size_t count_listed(BcStackWeights *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->n_listed;
}

/* NULL for a window that is listed already. */
static void *read_unlisted(size_t window, void *data)
{
    BcStackWeights *self = data;
    return window < count_listed(self) ? NULL : bc_report_read_waits(self->report, window);
}

/* Goes on from wherever another thread, or a call that was cancelled, has got to. */
static bool list_carried(BcStackWeights *self, BcProgress *progress)
{
    const size_t first = count_listed(self), end = self->report->windows->len;
    g_autoptr(BcReadAhead) ahead =
        bc_read_ahead_new(first, end, read_unlisted, (GDestroyNotify)g_array_unref, self);
    for (size_t window = first; window < end; window++) {
        if (!bc_progress_step(progress, window, end))
            return false;
        g_autoptr(GArray) rows = bc_read_ahead_take(ahead);
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
        if (!rows || self->n_listed != window)
            continue;
        for (size_t i = 0; i < rows->len; i++)
            list_row(self, &g_array_index(rows, BcWaitRow, i));
        self->n_listed++;
    }
    return true;
}

bool bc_report_add_waits(BcReport *self, BcSpan range, const bool *threads, uint64_t *weights,
                         BcProgress *progress)
{
    if (!add_digests((Query){self->weights, BC_DIGEST_WAITS, range}, threads, weights, progress) ||
        !list_carried(self->weights, progress))
        return false;
    for (size_t i = 0; i < self->threads->len; i++)
        if (threads[i] && self->weights->carried[i].earlier)
            add_carried(&self->weights->carried[i], range, weights);
    return true;
}

static bool has_room(BcStackWeights *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->digest_bytes <= DIGEST_LIMIT_BYTES;
}

static void prepare_digests(BcStackWeights *self, BcDigestKind kind)
{
    /* From the end, so as to meet a query half way and not to repeat its work. */
    Query query = {self, kind, self->report->info.span};
    for (size_t i = self->report->windows->len;
         i-- && has_room(self) && bc_progress_step(&self->preparing, 0, 1);)
        g_free(make_digest(i, &query));
}

static void *prepare(void *data)
{
    BcStackWeights *self = data;
    bc_definitions_need_code(self->report);          /* others may wait for this */
    setpriority(PRIO_PROCESS, 0, PREPARER_NICENESS); /* on Linux, only this thread's */
    prepare_digests(self, BC_DIGEST_SAMPLES);
    if (bc_report_is_whole(self->report) && list_carried(self, &self->preparing))
        prepare_digests(self, BC_DIGEST_WAITS);
    malloc_trim(
        0); /* growing arrays have left holes, in arenas that the viewer will not use again */
    return NULL;
}

void bc_report_prepare_weights(BcReport *self)
{
    BcStackWeights *store = self->weights;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    if (!store->preparer)
        store->preparer = g_thread_try_new("bc-prepare", prepare, store, NULL);
}
