#include "target/session/listener.h"

#include "common/base/error.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

/* Past this many that have not spoken, the oldest is dropped. */
#define MAX_CALLS 32

struct BcListener {
    int socket_fd;
    int epoll_fd;
    GQueue calls;
};

/* `source` is a call, the listener for its socket, or NULL. */
static bool watch(BcListener *self, int fd, void *source)
{
    struct epoll_event event = {EPOLLIN, {.ptr = source}};
    return epoll_ctl(self->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

BcListener *bc_listener_new(int socket_fd, int other_fd, GError **error)
{
    BcListener *self = g_new(BcListener, 1);
    *self = (BcListener){socket_fd, epoll_create1(EPOLL_CLOEXEC)};
    if (self->epoll_fd >= 0 && watch(self, socket_fd, self) && watch(self, other_fd, NULL))
        return self;
    bc_fail_errno(error, errno, "cannot wait for commands");
    bc_listener_free(self);
    return NULL;
}

void bc_listener_free(BcListener *self)
{
    g_queue_clear_full(&self->calls, (GDestroyNotify)bc_connection_free);
    close(self->socket_fd);
    if (self->epoll_fd >= 0)
        close(self->epoll_fd);
    g_free(self);
}

int bc_listener_fd(const BcListener *self)
{
    return self->epoll_fd;
}

static BcConnection *release(BcListener *self, BcConnection *call)
{
    epoll_ctl(self->epoll_fd, EPOLL_CTL_DEL, bc_connection_fd(call), NULL);
    g_queue_remove(&self->calls, call);
    return call;
}

static void accept_call(BcListener *self)
{
    const int fd = accept4(self->socket_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    g_autoptr(BcConnection) call = fd < 0 ? NULL : bc_connection_new(fd, NULL);
    if (call && watch(self, fd, call))
        g_queue_push_tail(&self->calls, g_steal_pointer(&call));
    if (self->calls.length > MAX_CALLS)
        bc_connection_free(release(self, self->calls.head->data));
}

static BcMessage *read_request(BcConnection *call)
{
    g_autoptr(GError) error = NULL;
    BcMessage *request = bc_connection_take_request(call, &error);
    if (g_error_matches(error, BC_ERROR, BC_ERROR_DAMAGED)) {
        g_autofree char *text = g_strdup_printf("bpfcollect: %s\n", error->message);
        bc_connection_reply(call, &(BcMessage){BC_MESSAGE_FAILED, .text = text});
    }
    return request;
}

BcMessage *bc_listener_take(BcListener *self, BcConnection **call)
{
    struct epoll_event events[MAX_CALLS + 2];
    const int count = epoll_wait(self->epoll_fd, events, G_N_ELEMENTS(events), 0);
    bool has_newcomer = false;
    for (int i = 0; i < count; i++) {
        void *source = events[i].data.ptr;
        has_newcomer |= source == self;
        if (!source || source == self)
            continue;
        g_autoptr(BcConnection) caller = release(self, source);
        BcMessage *request = read_request(caller);
        if (request) {
            *call = g_steal_pointer(&caller);
            return request;
        }
    }
    if (has_newcomer)
        accept_call(self);
    return NULL;
}
