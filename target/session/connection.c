#include "target/session/connection.h"

#include "common/base/error.h"
#include "target/subject/procfs.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define POLL_MS 100
#define SUSPENDED_POLLS 10
#define SILENCE_S 30
#define BUSY_INTERVAL_US G_TIME_SPAN_SECOND

struct BcConnection {
    int fd;
    uint32_t peer_pid; /* 0 for one in another pid namespace */
    int64_t next_busy_us;
};

BcConnection *bc_connection_new(int fd, GError **error)
{
    struct ucred peer;
    socklen_t bytes = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0 || peer.uid != geteuid()) {
        close(fd);
        bc_fail(error, BC_ERROR_PERMISSION, "the session is another user's");
        return NULL;
    }
    BcConnection *self = g_new(BcConnection, 1);
    *self = (BcConnection){fd, peer.pid};
    return self;
}

void bc_connection_free(BcConnection *self)
{
    close(self->fd);
    g_free(self);
}

int bc_connection_fd(const BcConnection *self)
{
    return self->fd;
}

bool bc_connection_peer_is_suspended(const BcConnection *self)
{
    g_autofree char *status = bc_procfs_read(NULL, "/proc/%u/status", self->peer_pid);
    return status && (strstr(status, "\nState:\tT") || strstr(status, "\nState:\tt"));
}

static bool fail_as_gone(GError **error)
{
    return bc_fail(error, BC_ERROR_NOT_FOUND, "the session ended before it answered");
}

static bool send_message(BcConnection *self, const BcMessage *message, GError **error)
{
    g_autoptr(GBytes) packet = bc_message_encode(message, error);
    return packet && (send(self->fd, g_bytes_get_data(packet, NULL), g_bytes_get_size(packet),
                           MSG_NOSIGNAL) >= 0 ||
                      fail_as_gone(error));
}

static BcMessage *receive(BcConnection *self, GError **error)
{
    /* With a byte to spare, one that is too long is seen to be. */
    g_autofree char *packet = g_malloc(BC_MESSAGE_MAX_BYTES + 1);
    const ssize_t bytes = recv(self->fd, packet, BC_MESSAGE_MAX_BYTES + 1, 0);
    if (bytes > 0)
        return bc_message_parse(packet, bytes, error);
    fail_as_gone(error);
    return NULL;
}

/* Counts polls and not the clock, so that time in which we were suspended ourselves is left out. */
static bool await_reply(BcConnection *self, GError **error)
{
    unsigned suspended_polls = 0;
    for (unsigned i = 0; i < SILENCE_S * 1000 / POLL_MS; i++) {
        if (poll(&(struct pollfd){self->fd, POLLIN}, 1, POLL_MS) > 0)
            return true;
        suspended_polls = bc_connection_peer_is_suspended(self) ? suspended_polls + 1 : 0;
        if (suspended_polls == SUSPENDED_POLLS)
            return bc_fail(error, BC_ERROR_FAILED,
                           "the session does not answer: its controller is suspended\n"
                           "  continue it with fg, or: kill -CONT %u",
                           self->peer_pid);
    }
    return bc_fail(error, BC_ERROR_FAILED,
                   "the session does not answer: its controller, process %u, has been silent for "
                   "%d s\n  try again; if it is killed, what it has recorded is kept",
                   self->peer_pid, SILENCE_S);
}

BcMessage *bc_connection_ask(BcConnection *self, const BcMessage *request, GError **error)
{
    if (!send_message(self, request, error))
        return NULL;
    while (await_reply(self, error)) {
        g_autoptr(BcMessage) reply = receive(self, error);
        if (!reply || reply->kind != BC_MESSAGE_BUSY)
            return g_steal_pointer(&reply);
    }
    return NULL;
}

BcMessage *bc_connection_take_request(BcConnection *self, GError **error)
{
    if (poll(&(struct pollfd){self->fd, POLLRDHUP}, 1, 0) <= 0)
        return receive(self, error);
    fail_as_gone(error);
    return NULL;
}

void bc_connection_say_busy(BcConnection *self)
{
    if (g_get_monotonic_time() < self->next_busy_us)
        return;
    self->next_busy_us = g_get_monotonic_time() + BUSY_INTERVAL_US;
    send_message(self, &(BcMessage){BC_MESSAGE_BUSY}, NULL);
}

void bc_connection_reply(BcConnection *self, const BcMessage *reply)
{
    if (!send_message(self, reply, NULL))
        send_message(self, &(BcMessage){reply->kind, .report = reply->report}, NULL);
}
