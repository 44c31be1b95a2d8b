#include "target/remote/server.h"

#include "common/base/command-line.h"
#include "common/base/descriptor.h"
#include "target/remote/route.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/ttydefaults.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP_MS 100
#define STEP_WHEN_FULL_MS 2

/* Behind this the collector's own queue fills, and it counts what it then loses. */
#define REPORT_BACKLOG_BYTES (256U << 10)

/* Output is never dropped, so a program waits once it is this far ahead of the link. */
#define OUTPUT_BACKLOG_BYTES (16U << 20)

/* More than a pipe holds. What outlives the worker may print for ever. */
#define LAST_BLOCKS 64

/* For a worker without a client to detach and end its command, before it is killed. */
#define ENDING_US (20 * G_TIME_SPAN_SECOND)

typedef struct {
    int in_fd;
    int out_fd;
    int signal_fd;
    BcLink *link;
    int64_t timeout_ns;
    int64_t dropped_us; /* 0 while the link holds */

    BcWorker worker;
    int status;
    GByteArray *input;
    bool input_has_ended;
} Server;

/* Nothing else may write into the link. */
static void take_streams(Server *self)
{
    self->in_fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    self->out_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    const int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null_fd, fd);
    close(null_fd);
}

static void take_signals(Server *self)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGHUP);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    self->signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Returns the call's words, or NULL. */
static char **await_call(Server *self, BcCallHead *head)
{
    BcLinkFrame frame;
    while (!bc_link_next(self->link, &frame)) {
        poll(&(struct pollfd){self->in_fd, POLLIN}, 1, STEP_MS);
        if (!bc_link_read(self->link, self->timeout_ns))
            return NULL;
    }
    if (frame.type != BC_FRAME_CALL || frame.bytes <= sizeof *head)
        return NULL;
    memcpy(head, frame.data, sizeof *head);
    return bc_command_line_split_args((const char *)frame.data + sizeof *head,
                                      frame.bytes - sizeof *head);
}

/* From the client */

static void signal_worker(const Server *self, int number)
{
    /* A key reaches the command too, as on a terminal. */
    if (self->worker.pid && (number == SIGINT || number == SIGQUIT))
        kill(-self->worker.pid, number);
    else if (self->worker.pid)
        kill(self->worker.pid, SIGTERM);
}

static void obey(Server *self, const BcLinkFrame *frame)
{
    if (frame->type == BC_FRAME_SIGNAL) {
        signal_worker(self, bc_link_number_in(frame));
    } else if (frame->type == BC_FRAME_INPUT) {
        g_byte_array_append(self->input, frame->data, frame->bytes);
        self->input_has_ended |= !frame->bytes;
    } else {
        bc_descriptor_close(&self->worker.fds[frame->type]);
    }
}

static void hear_client(Server *self)
{
    if (self->dropped_us)
        return;
    const bool holds = bc_link_read(self->link, self->timeout_ns);
    for (BcLinkFrame frame; bc_link_next(self->link, &frame);)
        obey(self, &frame);
    if (!holds) {
        self->dropped_us = g_get_monotonic_time();
        self->input_has_ended = true;
        bc_descriptor_close(&self->worker.fds[BC_FRAME_REPORT]);
        signal_worker(self, SIGTERM);
    }
}

static void pass_input(Server *self)
{
    int *fd = &self->worker.input_fd;
    const ssize_t count =
        self->input->len && *fd >= 0 ? write(*fd, self->input->data, self->input->len) : 0;
    if (count > 0) {
        g_byte_array_remove_range(self->input, 0, count);
        bc_link_send_number(self->link, BC_FRAME_TAKEN, (int32_t)count);
    }
    if (count < 0 && errno != EAGAIN)
        bc_descriptor_close(fd);
    if (*fd >= 0 && self->input_has_ended && !self->input->len &&
        (!self->worker.input_is_terminal || write(*fd, &(char){CEOF}, 1)))
        bc_descriptor_close(fd);
}

/* From the worker */

static bool has_room_for(const Server *self, BcFrameType type)
{
    if (self->dropped_us || type == BC_FRAME_BULLETIN)
        return true;
    return type == BC_FRAME_REPORT
               ? bc_link_backlog_bytes(self->link, true) < REPORT_BACKLOG_BYTES
               : bc_link_backlog_bytes(self->link, false) < OUTPUT_BACKLOG_BYTES;
}

/* Returns whether there was any. */
static bool pass_block(Server *self, BcFrameType type)
{
    int *fd = &self->worker.fds[type];
    uint8_t block[BC_LINK_BLOCK_BYTES];
    const ssize_t count = *fd < 0 ? 0 : read(*fd, block, sizeof block);
    if (count > 0 && !self->dropped_us)
        bc_link_send(self->link, type, block, count);
    else if (!count || (count < 0 && errno != EAGAIN))
        bc_descriptor_close(fd);
    return count > 0;
}

static void hear_signals(Server *self)
{
    struct signalfd_siginfo info;
    while (read(self->signal_fd, &info, sizeof info) == sizeof info)
        if (info.ssi_signo != SIGCHLD)
            signal_worker(self, SIGTERM);
    if (self->dropped_us && g_get_monotonic_time() - self->dropped_us > ENDING_US)
        kill(self->worker.pid, SIGKILL);
    if (waitpid(self->worker.pid, &self->status, WNOHANG) != 0)
        self->worker.pid = 0;
}

static void step(Server *self)
{
    struct pollfd fds[BC_N_FRAME_TYPES + 3] = {
        [BC_N_FRAME_TYPES] = {self->dropped_us ? -1 : self->in_fd, POLLIN},
        {self->signal_fd, POLLIN},
        {self->input->len ? self->worker.input_fd : -1, POLLOUT},
    };
    bool is_full = false;
    for (BcFrameType type = 0; type < BC_N_FRAME_TYPES; type++) {
        const bool has_room = has_room_for(self, type);
        fds[type] = (struct pollfd){has_room ? self->worker.fds[type] : -1, POLLIN};
        is_full |= !has_room;
    }
    poll(fds, G_N_ELEMENTS(fds), is_full ? STEP_WHEN_FULL_MS : STEP_MS);

    for (BcFrameType type = 0; type < BC_N_FRAME_TYPES; type++)
        if (fds[type].revents)
            pass_block(self, type);
    hear_client(self);
    pass_input(self);
    hear_signals(self);
}

static void flush(Server *self)
{
    while (!self->dropped_us &&
           (bc_link_backlog_bytes(self->link, true) || bc_link_backlog_bytes(self->link, false))) {
        poll(&(struct pollfd){self->in_fd, POLLIN}, 1, STEP_WHEN_FULL_MS);
        hear_client(self);
    }
}

static void conclude(Server *self)
{
    for (BcFrameType type = 0; type < BC_N_FRAME_TYPES; type++)
        for (int i = 0; i < LAST_BLOCKS && pass_block(self, type);)
            i++;
    bc_descriptor_close(&self->worker.input_fd);
    bc_worker_leave_output(&self->worker);
    flush(self);
    bc_link_send_number(self->link, BC_FRAME_EXIT, self->status);
    flush(self);
}

static bool start_worker(Server *self, BcWorkFunc work, pid_t caller_pid)
{
    BcCallHead head;
    g_auto(GStrv) words = await_call(self, &head);
    if (!words || g_strv_length(words) < 2)
        return false;
    self->timeout_ns = head.timeout_ns;
    const int private_fds[] = {self->in_fd, self->out_fd, self->signal_fd, -1};
    g_autoptr(GError) error = NULL;
    if (!bc_worker_start(&self->worker, &head, words, work, caller_pid, private_fds, &error)) {
        g_autofree char *line = g_strconcat("bpfcollect: ", error->message, "\n", NULL);
        bc_link_send(self->link, BC_FRAME_ERRORS, line, strlen(line));
        self->worker.pid = 0;
        self->status = W_EXITCODE(EXIT_FAILURE, 0);
    }
    return true;
}

int bc_server_run(BcWorkFunc work, pid_t caller_pid)
{
    Server self = {.timeout_ns = BC_ROUTE_TIMEOUT_NS};
    take_streams(&self);
    take_signals(&self);
    dprintf(self.out_fd, "\n" BC_LINK_MARK " " BC_LINK_GREETING "\n");
    g_autoptr(BcLink) link = self.link = bc_link_new(self.in_fd, self.out_fd);
    G_GNUC_UNUSED g_autoptr(GByteArray) input = self.input = g_byte_array_new();
    if (!start_worker(&self, work, caller_pid))
        return EXIT_FAILURE;

    if (self.worker.input_is_terminal)
        bc_link_send(link, BC_FRAME_TERMINAL, NULL, 0);
    bc_link_start_sending(link);
    while (self.worker.pid)
        step(&self);
    conclude(&self);
    return EXIT_SUCCESS;
}
