#include "common/format/sink.h"

#include "common/base/error.h"
#include "common/format/schema.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define QUEUE_LIMIT_BYTES (8U << 20)

/* Past this, a day of recording, the index is left out so that memory stays bounded. */
#define INDEX_LIMIT_ROWS BC_TABLE_MAX_ROWS

typedef struct {
    BcChunkHeader header;
    GByteArray *payload;
} Pending;

struct BcSink {
    int fd;
    BcSpool *spool;
    GThread *thread;
    GArray *index; /* NULL where the report gets none */
    BcChunkHeader last;

    GMutex lock;
    GCond changed;
    GQueue queue;
    size_t queued_bytes;
    bool is_idle;
    bool closing;
    uint64_t written_bytes;
    int write_errno;
};

static void write_all(BcSink *self, const GByteArray *bytes)
{
    int failure = self->write_errno;
    size_t done = 0;
    while (!failure && done < bytes->len) {
        const ssize_t count = write(self->fd, bytes->data + done, bytes->len - done);
        if (count >= 0)
            done += count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = self->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            failure = errno;
    }
    g_mutex_lock(&self->lock);
    self->written_bytes += done;
    self->write_errno = failure;
    g_mutex_unlock(&self->lock);
}

static void write_chunk(BcSink *self, BcChunkHeader header, const uint8_t *payload, size_t bytes)
{
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    bc_chunk_append(chunk, &header, payload, bytes);
    write_all(self, chunk);
}

static void add_to_index(BcSink *self, const BcChunkHeader *header)
{
    const BcIndexRow row = {self->written_bytes, header->type, header->flags, header->epoch,
                            header->span};
    if (g_array_append_val(self->index, row)->len == INDEX_LIMIT_ROWS)
        g_clear_pointer(&self->index, g_array_unref);
}

static void make_room(BcSink *self, const BcChunkHeader *header)
{
    const int failure = self->write_errno ?: bc_spool_make_room(self->spool, header);
    self->fd = bc_spool_fd(self->spool);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->write_errno = failure;
}

static Pending *next_pending(BcSink *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->is_idle = true;
    g_cond_broadcast(&self->changed);
    while (g_queue_is_empty(&self->queue) && !self->closing)
        g_cond_wait(&self->changed, &self->lock);
    Pending *pending = g_queue_pop_head(&self->queue);
    if (pending)
        self->queued_bytes -= pending->payload->len;
    self->is_idle = false;
    g_cond_broadcast(&self->changed);
    return pending;
}

static void *write_queue(void *data)
{
    BcSink *self = data;
    g_autoptr(GByteArray) file_header = g_byte_array_new();
    bc_chunk_append_file_header(file_header);
    write_all(self, file_header);

    for (Pending *pending; (pending = next_pending(self));) {
        const BcChunkHeader header = self->last = pending->header;
        if (self->index)
            add_to_index(self, &header);
        if (self->spool)
            make_room(self, &header);
        write_chunk(self, header, pending->payload->data, pending->payload->len);
        g_byte_array_unref(pending->payload);
        g_free(pending);
    }
    return NULL;
}

static BcSink *new_sink(int fd, BcSpool *spool)
{
    BcSink *self = g_new0(BcSink, 1);
    self->fd = fd;
    self->spool = spool;
    self->index = spool ? NULL : bc_table_new_rows(&bc_table_index);
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    self->thread = g_thread_new("bc-write", write_queue, self);
    return self;
}

BcSink *bc_sink_new(int fd)
{
    return new_sink(fd, NULL);
}

BcSink *bc_sink_new_spooling(BcSpool *spool)
{
    return new_sink(bc_spool_fd(spool), spool);
}

int64_t bc_sink_keep_ns(const BcSink *self)
{
    return self->spool ? bc_spool_keep_ns(self->spool) : 0;
}

static uint8_t flags_for(BcChunkType type, const GByteArray *payload)
{
    const bool lacks_tasks = type == BC_CHUNK_DEFINITIONS &&
                             !bc_table_may_be_in(&bc_table_processes, payload) &&
                             !bc_table_may_be_in(&bc_table_threads, payload);
    return BC_CHUNK_MUST_UNDERSTAND | (lacks_tasks ? BC_CHUNK_NO_TASKS : 0);
}

void bc_sink_put(BcSink *self, BcChunkType type, uint32_t epoch, BcSpan span, GByteArray *payload)
{
    Pending *pending = g_new(Pending, 1);
    *pending = (Pending){
        .header = {.type = type, .flags = flags_for(type, payload), .epoch = epoch, .span = span},
        .payload = payload,
    };

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (self->queued_bytes > QUEUE_LIMIT_BYTES)
        g_cond_wait(&self->changed, &self->lock);
    self->queued_bytes += payload->len;
    g_queue_push_tail(&self->queue, pending);
    g_cond_broadcast(&self->changed);
}

uint64_t bc_sink_written_bytes(BcSink *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->written_bytes;
}

bool bc_sink_has_failed(BcSink *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->write_errno != 0;
}

static bool check_writes(const BcSink *self, GError **error)
{
    return !self->write_errno || bc_fail_errno(error, self->write_errno, "cannot write the report");
}

bool bc_sink_flush(BcSink *self, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->is_idle || !g_queue_is_empty(&self->queue))
        g_cond_wait(&self->changed, &self->lock);
    return check_writes(self, error);
}

static void stop_thread(BcSink *self)
{
    if (!self->thread)
        return;
    g_mutex_lock(&self->lock);
    self->closing = true;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    g_thread_join(g_steal_pointer(&self->thread));
}

bool bc_sink_finish(BcSink *self, GError **error)
{
    stop_thread(self);

    BcChunkHeader header = {.epoch = self->last.epoch, .span.end_ns = self->last.span.end_ns};
    uint64_t index_position = 0;
    if (self->index) {
        g_autoptr(GByteArray) payload = g_byte_array_new();
        bc_table_encode(&bc_table_index, self->index->data, self->index->len, payload);
        index_position = self->written_bytes;
        header.type = BC_CHUNK_INDEX;
        write_chunk(self, header, payload->data, payload->len);
    }
    header.type = BC_CHUNK_END;
    write_chunk(self, header, (const uint8_t *)&index_position, BC_END_PAYLOAD_BYTES);

    return check_writes(self, error);
}

void bc_sink_free(BcSink *self)
{
    stop_thread(self);
    g_clear_pointer(&self->index, g_array_unref);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self);
}
