#include "target/remote/relay.h"

#include "target/remote/keyboard.h"
#include "target/remote/link.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define STEP_MS 100

/* A second Ctrl+C makes the collector skip what is slow, so the end may be near. */
#define LAST_CHANCE_US (2 * G_TIME_SPAN_SECOND)

typedef struct {
    const BcRelayPlan *plan;
    BcCarrier *carrier;
    BcLink *link;
    BcRelayOutcome outcome;
    int errors_errno;
    bool has_exited;
    bool wants_input;
    bool target_echoes;
    int64_t untaken_bytes;
    unsigned n_signals;
    int64_t giving_up_us;
} Relay;

static void send_call(Relay *self)
{
    struct winsize size = {0};
    const bool is_terminal = ioctl(self->plan->output_fd, TIOCGWINSZ, &size) == 0;
    const BcCallHead head = {self->plan->timeout_ns, is_terminal,
                             self->wants_input && isatty(STDIN_FILENO), size.ws_row, size.ws_col};
    g_autoptr(GString) call = g_string_new_len((const char *)&head, sizeof head);
    for (char **word = self->plan->words; *word; word++)
        g_string_append_len(call, *word, (gssize)strlen(*word) + 1);
    bc_link_send(self->link, BC_FRAME_CALL, call->str, call->len);
}

static void pass_signal(Relay *self, bool is_pending)
{
    const int number = is_pending ? self->plan->take_signal(self->plan->data) : 0;
    if (number)
        bc_link_send_number(self->link, BC_FRAME_SIGNAL, number);
    if (number && ++self->n_signals == 2)
        self->giving_up_us = g_get_monotonic_time() + LAST_CHANCE_US;
    self->outcome.was_given_up = self->giving_up_us && g_get_monotonic_time() > self->giving_up_us;
}

/* In pieces that cannot block, so that a reader who stalls does not disable Ctrl+C. Returns how
 * much was written. */
static size_t deliver(Relay *self, const BcLinkFrame *frame, int fd, int *errnum)
{
    size_t done = 0;
    while (done < frame->bytes && !*errnum && !self->outcome.was_given_up) {
        struct pollfd fds[] = {{fd, POLLOUT}, {self->plan->signal_fd, POLLIN}};
        poll(fds, G_N_ELEMENTS(fds), STEP_MS);
        pass_signal(self, fds[1].revents);
        const ssize_t count =
            fds[0].revents ? write(fd, frame->data + done, MIN(frame->bytes - done, PIPE_BUF)) : 0;
        done += MAX(count, 0);
        if (count < 0 && errno != EAGAIN && errno != EINTR) {
            *errnum = errno;
            bc_link_send(self->link, frame->type, NULL, 0);
        }
    }
    return done;
}

static void take_frame(Relay *self, const BcLinkFrame *frame)
{
    const BcRelayPlan *plan = self->plan;
    BcRelayOutcome *outcome = &self->outcome;
    BcBulletin bulletin;
    if (frame->type == BC_FRAME_REPORT && plan->report_fd >= 0) {
        outcome->report_bytes += deliver(self, frame, plan->report_fd, &outcome->report_errno);
    } else if (frame->type == BC_FRAME_OUTPUT) {
        deliver(self, frame, plan->output_fd, &outcome->output_errno);
    } else if (frame->type == BC_FRAME_ERRORS) {
        deliver(self, frame, STDERR_FILENO, &self->errors_errno);
    } else if (frame->type == BC_FRAME_TERMINAL) {
        self->target_echoes = self->wants_input;
        if (self->target_echoes)
            bc_keyboard_take();
    } else if (frame->type == BC_FRAME_TAKEN) {
        self->untaken_bytes -= bc_link_number_in(frame);
    } else if (frame->type == BC_FRAME_EXIT) {
        self->has_exited = true;
        outcome->status = bc_link_number_in(frame);
    } else if (frame->type == BC_FRAME_BULLETIN && plan->on_bulletin &&
               bc_bulletin_unpack(&bulletin, frame->data, frame->bytes)) {
        plan->on_bulletin(&bulletin, plan->data);
    }
}

/* Reading a terminal from the background would stop us. */
static bool may_read_input(const Relay *self)
{
    const pid_t foreground = self->wants_input ? tcgetpgrp(STDIN_FILENO) : -1;
    return self->wants_input && self->untaken_bytes < BC_LINK_INPUT_WINDOW_BYTES &&
           (foreground < 0 || foreground == getpgrp());
}

static void pass_input(Relay *self)
{
    uint8_t block[BC_LINK_BLOCK_BYTES];
    const ssize_t count = read(STDIN_FILENO, block, sizeof block);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    bc_link_send(self->link, BC_FRAME_INPUT, block, MAX(count, 0));
    self->untaken_bytes += count;
    self->wants_input = count > 0;
}

/* Returns whether the link holds. */
static bool step(Relay *self)
{
    if (self->target_echoes)
        bc_keyboard_take();
    struct pollfd fds[] = {
        {self->plan->signal_fd, POLLIN},
        {may_read_input(self) ? STDIN_FILENO : -1, POLLIN},
        {self->carrier->errors_fd, POLLIN},
        {self->carrier->from_fd, POLLIN},
    };
    poll(fds, G_N_ELEMENTS(fds), STEP_MS);
    pass_signal(self, fds[0].revents);
    if (fds[1].revents && may_read_input(self))
        pass_input(self);
    if (fds[2].revents)
        bc_carrier_read_errors(self->carrier);

    const bool holds = bc_link_read(self->link, self->plan->timeout_ns);
    for (BcLinkFrame frame; !self->outcome.was_given_up && bc_link_next(self->link, &frame);)
        take_frame(self, &frame);
    if (self->plan->on_step)
        self->plan->on_step(self->outcome.report_bytes, self->plan->data);
    return holds;
}

BcRelayOutcome bc_relay_run(BcCarrier *carrier, const BcRelayPlan *plan)
{
    Relay self = {plan, carrier, bc_link_new(carrier->from_fd, carrier->to_fd),
                  .wants_input = plan->passes_input};
    send_call(&self);
    if (!self.wants_input)
        bc_link_send(self.link, BC_FRAME_INPUT, NULL, 0);
    bc_link_start_sending(self.link);
    for (bool holds = true; holds && !self.has_exited && !self.outcome.was_given_up;)
        holds = step(&self);
    if (!self.has_exited && !self.outcome.was_given_up)
        self.outcome.link_fault = bc_link_fault(self.link);
    bc_keyboard_release();
    bc_link_free(self.link);
    bc_carrier_end(carrier, false);
    return self.outcome;
}
