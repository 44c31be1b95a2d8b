#include "target/stream/stream.h"

#define RUN_BYTES (32U << 10)
#define LIMIT_BYTES (24U << 20)

typedef struct {
    int64_t next_ns;
    uint64_t serial; /* keeps events of one time in the order that they were added */
    uint32_t cpu;
    size_t read_bytes;
    size_t used_bytes;
    size_t room_bytes;
    uint8_t data[];
} Run;

struct BcStream {
    /* The draining thread's. */
    GPtrArray *unpublished;
    Run *filling;
    uint32_t cpu;
    uint64_t serial;

    GMutex lock;
    GCond changed;
    GPtrArray *published;
    int64_t published_until_ns;
    bool has_news;
    int is_caught_up; /* atomic */
    bool closed;
    int held_bytes; /* atomic */

    /* The recording thread's. */
    GPtrArray *heap;
    int64_t until_ns;
    bool top_was_read;
};

BcStream *bc_stream_new(void)
{
    BcStream *self = g_new0(BcStream, 1);
    self->unpublished = g_ptr_array_new();
    self->published = g_ptr_array_new();
    self->heap = g_ptr_array_new();
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    return self;
}

static void free_runs(GPtrArray *runs)
{
    g_ptr_array_set_free_func(runs, g_free);
    g_ptr_array_unref(runs);
}

void bc_stream_free(BcStream *self)
{
    free_runs(self->unpublished);
    free_runs(self->published);
    free_runs(self->heap);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self);
}

void bc_stream_start_run(BcStream *self, uint32_t cpu)
{
    self->filling = NULL;
    self->cpu = cpu;
}

BcEvent *bc_stream_add(BcStream *self, BcEventKind kind, int64_t time_ns, uint32_t tid,
                       size_t body_bytes)
{
    const size_t bytes = (offsetof(BcEvent, task) + body_bytes + 7) & ~(size_t)7;
    Run *run = self->filling;
    if (!run || run->used_bytes + bytes > run->room_bytes) {
        const size_t room_bytes = MAX(bytes, RUN_BYTES);
        /* The last event may be shorter than its type, which must still fit. */
        run = self->filling = g_malloc(sizeof(Run) + room_bytes + sizeof(BcEvent));
        *run = (Run){time_ns, self->serial++, self->cpu, .room_bytes = room_bytes};
        g_ptr_array_add(self->unpublished, run);
        g_atomic_int_add(&self->held_bytes, (int)room_bytes);
    }
    BcEvent *event = (BcEvent *)(run->data + run->used_bytes);
    run->used_bytes += bytes;
    event->time_ns = time_ns;
    event->bytes = bytes;
    event->kind = kind;
    event->tid = tid;
    return event;
}

void bc_stream_publish(BcStream *self, int64_t complete_until_ns)
{
    g_mutex_lock(&self->lock);
    g_ptr_array_extend(self->published, self->unpublished, NULL, NULL);
    self->published_until_ns = complete_until_ns;
    self->has_news = true;
    g_mutex_unlock(&self->lock);
    g_cond_signal(&self->changed);
    g_ptr_array_set_size(self->unpublished, 0);
    self->filling = NULL;
}

void bc_stream_close(BcStream *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->closed = true;
    g_cond_signal(&self->changed);
}

bool bc_stream_is_full(BcStream *self)
{
    /* What a waiting reader holds lies past the published time, and only a drain can move that. */
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return g_atomic_int_get(&self->held_bytes) > (int)LIMIT_BYTES &&
           (self->has_news || !g_atomic_int_get(&self->is_caught_up));
}

static bool is_before(const Run *a, const Run *b)
{
    return a->next_ns != b->next_ns ? a->next_ns < b->next_ns : a->serial < b->serial;
}

static void push(GPtrArray *heap, Run *run)
{
    size_t at = heap->len;
    g_ptr_array_add(heap, run);
    for (; at && is_before(run, heap->pdata[(at - 1) / 2]); at = (at - 1) / 2)
        heap->pdata[at] = heap->pdata[(at - 1) / 2];
    heap->pdata[at] = run;
}

static void sink_top(GPtrArray *heap)
{
    Run *run = heap->pdata[0];
    size_t at = 0;
    for (size_t child = 1; child < heap->len; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->len && is_before(heap->pdata[child + 1], heap->pdata[child]))
            child++;
        if (!is_before(heap->pdata[child], run))
            break;
        heap->pdata[at] = heap->pdata[child];
    }
    heap->pdata[at] = run;
}

static const BcEvent *head_of(const Run *run)
{
    return (const BcEvent *)(run->data + run->read_bytes);
}

static void drop_read_event(BcStream *self)
{
    if (!self->top_was_read)
        return;
    self->top_was_read = false;
    Run *run = self->heap->pdata[0];
    run->read_bytes += head_of(run)->bytes;
    if (run->read_bytes < run->used_bytes) {
        run->next_ns = head_of(run)->time_ns;
    } else {
        g_atomic_int_add(&self->held_bytes, -(int)run->room_bytes);
        g_free(g_ptr_array_remove_index_fast(self->heap, 0));
    }
    if (self->heap->len)
        sink_top(self->heap);
}

bool bc_stream_wait(BcStream *self, int64_t *complete_until_ns)
{
    drop_read_event(self);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->has_news && !self->closed)
        g_cond_wait(&self->changed, &self->lock);
    if (!self->has_news)
        return false;

    self->has_news = false;
    g_atomic_int_set(&self->is_caught_up, false);
    for (size_t i = 0; i < self->published->len; i++)
        push(self->heap, self->published->pdata[i]);
    g_ptr_array_set_size(self->published, 0);
    *complete_until_ns = self->until_ns = self->published_until_ns;
    return true;
}

const BcEvent *bc_stream_next(BcStream *self, uint32_t *cpu)
{
    drop_read_event(self);
    const Run *run = self->heap->len ? self->heap->pdata[0] : NULL;
    if (!run || run->next_ns >= self->until_ns) {
        g_atomic_int_set(&self->is_caught_up, true);
        return NULL;
    }
    self->top_was_read = true;
    *cpu = run->cpu;
    return head_of(run);
}
