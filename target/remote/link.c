#include "target/remote/link.h"

#include "common/base/span.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define HEARTBEAT_US (250 * G_TIME_SPAN_MILLISECOND)
#define RETRY_MS 20

/* Above the kernel's limit on a command's arguments. */
#define MAX_FRAME_BYTES (16U << 20)

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

/* No UTF-8 holds these bytes. */
static const uint32_t magic = 0xfebcc0f5;

typedef struct {
    uint32_t magic;
    uint32_t type;
    uint32_t bytes;
} Head;

typedef struct {
    GQueue frames; /* GByteArray */
    size_t bytes;
} Lane;

struct BcLink {
    int in_fd;
    GByteArray *arrived;
    size_t used_bytes;
    int64_t heard_us;
    const char *fault;

    int out_fd;
    GThread *sender;
    GMutex lock;
    GCond changed;
    Lane lanes[2]; /* the second is the report's */
    gint is_closing;
};

BcLink *bc_link_new(int in_fd, int out_fd)
{
    BcLink *self = g_new0(BcLink, 1);
    self->in_fd = in_fd;
    self->out_fd = out_fd;
    self->arrived = g_byte_array_new();
    self->heard_us = g_get_monotonic_time();
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    fcntl(in_fd, F_SETFL, O_NONBLOCK);
    fcntl(out_fd, F_SETFL, O_NONBLOCK);
    return self;
}

void bc_link_free(BcLink *self)
{
    g_mutex_lock(&self->lock);
    g_atomic_int_set(&self->is_closing, true);
    g_cond_signal(&self->changed);
    g_mutex_unlock(&self->lock);
    g_clear_pointer(&self->sender, g_thread_join);
    for (size_t i = 0; i < G_N_ELEMENTS(self->lanes); i++)
        g_queue_clear_full(&self->lanes[i].frames, (GDestroyNotify)g_byte_array_unref);
    g_byte_array_unref(self->arrived);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self);
}

/* Sending */

/* After a failure the bytes are dropped: reading is what finds a broken link. */
static void write_out(BcLink *self, const uint8_t *data, size_t bytes)
{
    while (bytes && !g_atomic_int_get(&self->is_closing)) {
        const ssize_t count = write(self->out_fd, data, bytes);
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return;
        if (count < 0)
            poll(&(struct pollfd){self->out_fd, POLLOUT}, 1, RETRY_MS);
        data += MAX(count, 0);
        bytes -= MAX(count, 0);
    }
}

/* Each of these is called with the lock, and lets go of it meanwhile. */

static void send_from(BcLink *self, Lane *lane)
{
    g_autoptr(GByteArray) frame = g_queue_pop_head(&lane->frames);
    if (!frame)
        return;
    g_mutex_unlock(&self->lock);
    write_out(self, frame->data, frame->len);
    g_mutex_lock(&self->lock);
    lane->bytes -= frame->len;
}

static void wait_or_beat(BcLink *self)
{
    if (g_cond_wait_until(&self->changed, &self->lock, g_get_monotonic_time() + HEARTBEAT_US))
        return;
    g_mutex_unlock(&self->lock);
    write_out(self, (const uint8_t *)&(Head){magic, BC_FRAME_HEARTBEAT}, sizeof(Head));
    g_mutex_lock(&self->lock);
}

static void *send_all(void *data)
{
    BcLink *self = data;
    g_mutex_lock(&self->lock);
    while (!g_atomic_int_get(&self->is_closing)) {
        if (!self->lanes[0].bytes && !self->lanes[1].bytes)
            wait_or_beat(self);
        send_from(self, &self->lanes[0]);
        send_from(self, &self->lanes[1]);
    }
    g_mutex_unlock(&self->lock);
    return NULL;
}

void bc_link_start_sending(BcLink *self)
{
    self->sender = g_thread_new("bc-send", send_all, self);
}

/* Adds to a waiting frame of the same stream, so that short lines do not take a turn each. */
static bool extend(GByteArray *last, BcFrameType type, const void *data, size_t bytes)
{
    Head *head = last ? (Head *)last->data : NULL;
    if (!head || (type != BC_FRAME_OUTPUT && type != BC_FRAME_ERRORS) || head->type != type ||
        !bytes || head->bytes + bytes > BC_LINK_PIECE_BYTES)
        return false;
    head->bytes += bytes;
    g_byte_array_append(last, data, bytes);
    return true;
}

static void enqueue(BcLink *self, BcFrameType type, const void *data, size_t bytes)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    Lane *lane = &self->lanes[type == BC_FRAME_REPORT];
    lane->bytes += bytes;
    if (extend(g_queue_peek_tail(&lane->frames), type, data, bytes))
        return;
    GByteArray *frame = g_byte_array_sized_new(sizeof(Head) + bytes);
    g_byte_array_append(frame, (const uint8_t *)&(Head){magic, type, bytes}, sizeof(Head));
    g_queue_push_tail(&lane->frames, g_byte_array_append(frame, data, bytes));
    lane->bytes += sizeof(Head);
    g_cond_signal(&self->changed);
}

void bc_link_send(BcLink *self, BcFrameType type, const void *data, size_t bytes)
{
    for (; type != BC_FRAME_CALL && bytes > BC_LINK_PIECE_BYTES; bytes -= BC_LINK_PIECE_BYTES) {
        enqueue(self, type, data, BC_LINK_PIECE_BYTES);
        data = (const uint8_t *)data + BC_LINK_PIECE_BYTES;
    }
    enqueue(self, type, data, bytes);
}

void bc_link_send_number(BcLink *self, BcFrameType type, int32_t number)
{
    bc_link_send(self, type, &number, sizeof number);
}

size_t bc_link_backlog_bytes(BcLink *self, bool of_report)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->lanes[of_report].bytes;
}

/* Receiving */

bool bc_link_read(BcLink *self, int64_t timeout_ns)
{
    g_byte_array_remove_range(self->arrived, 0, self->used_bytes);
    self->used_bytes = 0;

    uint8_t block[2 * BC_LINK_BLOCK_BYTES];
    const ssize_t count = read(self->in_fd, block, sizeof block);
    if (count > 0) {
        g_byte_array_append(self->arrived, block, count);
        self->heard_us = g_get_monotonic_time();
    } else if (!count || (errno != EAGAIN && errno != EINTR)) {
        self->fault = "it was closed";
    } else if (g_get_monotonic_time() - self->heard_us > timeout_ns / BC_NS_PER_US) {
        self->fault = "it went silent";
    }
    return !self->fault;
}

bool bc_link_next(BcLink *self, BcLinkFrame *frame)
{
    Head head;
    for (;; self->used_bytes++) {
        if (self->arrived->len - self->used_bytes < sizeof head)
            return false;
        memcpy(&head, self->arrived->data + self->used_bytes, sizeof head);
        if (head.magic == magic && head.type < BC_N_FRAME_TYPES && head.bytes <= MAX_FRAME_BYTES)
            break;
    }
    const uint8_t *start = self->arrived->data + self->used_bytes;
    const size_t left_bytes = self->arrived->len - self->used_bytes;
    if (left_bytes - sizeof head < head.bytes)
        return false;
    *frame = (BcLinkFrame){head.type, start + sizeof head, head.bytes};
    self->used_bytes += sizeof head + head.bytes;
    return true;
}

const char *bc_link_fault(const BcLink *self)
{
    return self->fault;
}

int32_t bc_link_number_in(const BcLinkFrame *frame)
{
    int32_t number = 0;
    memcpy(&number, frame->data, MIN(frame->bytes, sizeof number));
    return number;
}
