#include "target/sources/perf/backlog.h"

#define NONE SIZE_MAX

typedef struct {
    BcPerfRecord *records;
    size_t count, room, next;
    int64_t last_ns;
    size_t loss, loss_over; /* the places of a loss that can still grow */
} Queue;

struct BcPerfBacklog {
    unsigned n_rings;
    Queue *queues;
    Queue **heap; /* by the time of their next records */
    size_t heap_count;
};

BcPerfBacklog *bc_perf_backlog_new(unsigned n_rings)
{
    BcPerfBacklog *self = g_new0(BcPerfBacklog, 1);
    self->n_rings = n_rings;
    self->queues = g_new0(Queue, n_rings);
    self->heap = g_new(Queue *, n_rings);
    for (unsigned ring = 0; ring < n_rings; ring++)
        self->queues[ring].loss = NONE;
    return self;
}

void bc_perf_backlog_free(BcPerfBacklog *self)
{
    for (Queue *queue = self->queues; queue < self->queues + self->n_rings; queue++) {
        for (size_t i = 0; i < queue->count; i++)
            g_free(queue->records[i].payload);
        g_free(queue->records);
    }
    g_free(self->heap);
    g_free(self->queues);
    g_free(self);
}

static size_t append(Queue *queue, const BcPerfRecord *record)
{
    if (queue->count == queue->room) {
        queue->room = MAX(2 * queue->room, 64);
        queue->records = g_renew(BcPerfRecord, queue->records, queue->room);
    }
    BcPerfRecord *added = &queue->records[queue->count];
    *added = *record;

    /* An interrupt can write its record between another's stamping and its writing. */
    added->time_ns = queue->last_ns = MAX(record->time_ns, queue->last_ns);
    return queue->count++;
}

static void add_lost(Queue *queue, const BcPerfRecord *lost)
{
    if (queue->loss == NONE)
        queue->loss = append(queue, &(BcPerfRecord){.time_ns = queue->last_ns ?: lost->time_ns,
                                                    .kind = BC_PERF_RECORD_LOSS});
    else
        queue->records[queue->loss_over].kind = BC_PERF_RECORD_IGNORED;
    queue->loss_over =
        append(queue, &(BcPerfRecord){.time_ns = lost->time_ns, .kind = BC_PERF_RECORD_LOSS_OVER});
    queue->records[queue->loss].value += lost->value;
    queue->records[queue->loss].end_ns = queue->last_ns;
}

void bc_perf_backlog_add(BcPerfBacklog *self, unsigned ring, const BcPerfRecord *record)
{
    if (record->kind == BC_PERF_RECORD_LOST)
        add_lost(&self->queues[ring], record);
    else
        append(&self->queues[ring], record);
}

static bool has_record_by(const Queue *queue, int64_t time_ns)
{
    return queue->next < queue->count && queue->records[queue->next].time_ns <= time_ns;
}

static bool is_before(const Queue *a, const Queue *b)
{
    return a->records[a->next].time_ns < b->records[b->next].time_ns;
}

static void sink(BcPerfBacklog *self, size_t at)
{
    Queue **heap = self->heap;
    for (size_t child; (child = 2 * at + 1) < self->heap_count; at = child) {
        child += child + 1 < self->heap_count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], heap[at]))
            return;
        Queue *earlier = heap[child];
        heap[child] = heap[at];
        heap[at] = earlier;
    }
}

static void remove_taken(Queue *queue)
{
    if (!queue->next)
        return;
    queue->count -= queue->next;
    memmove(queue->records, queue->records + queue->next, queue->count * sizeof *queue->records);
    queue->next = 0;
    queue->loss = NONE;
}

void bc_perf_backlog_take(BcPerfBacklog *self, int64_t until_ns, BcPerfBacklogFunc func, void *data)
{
    Queue *const end = self->queues + self->n_rings;
    for (Queue *queue = self->queues; queue < end; queue++)
        if (has_record_by(queue, until_ns))
            self->heap[self->heap_count++] = queue;
    for (size_t at = self->heap_count; at--;)
        sink(self, at);

    while (self->heap_count) {
        Queue *queue = self->heap[0];
        BcPerfRecord *record = &queue->records[queue->next++];
        func(record, queue - self->queues, data);
        g_free(record->payload);
        if (!has_record_by(queue, until_ns))
            self->heap[0] = self->heap[--self->heap_count];
        sink(self, 0);
    }
    for (Queue *queue = self->queues; queue < end; queue++)
        remove_taken(queue);
}

void bc_perf_backlog_each(BcPerfBacklog *self, BcPerfBacklogFunc func, void *data)
{
    for (unsigned ring = 0; ring < self->n_rings; ring++)
        for (size_t i = 0; i < self->queues[ring].count; i++)
            func(&self->queues[ring].records[i], ring, data);
}
