#include "target/cli/signals.h"

#include "common/base/span.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

void bc_signals_init(BcSignals *self)
{
    /* A write that fails is reported like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGQUIT);
    sigaddset(&set, SIGTERM);
    struct sigaction on_hangup;
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);
    *self = (BcSignals){.stop_set = set};
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    self->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

void bc_signals_read(BcSignals *self, int64_t timeout_ns)
{
    if (timeout_ns > 0)
        poll(&(struct pollfd){self->fd, POLLIN}, 1, (int)(timeout_ns / BC_NS_PER_MS + 1));
    struct signalfd_siginfo info;
    while (read(self->fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        self->last_stop = (int)info.ssi_signo;
        self->stops++;
        const bool is_key = info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT;
        self->came_from_terminal |=
            info.ssi_code == SI_KERNEL ||
            (is_key && self->keyboard_pid && (pid_t)info.ssi_pid == self->keyboard_pid);
    }
}

static volatile sig_atomic_t came_while_finishing; /* its number */
static volatile sig_atomic_t late_one_came_from_terminal;

static void on_signal_while_finishing(int number, siginfo_t *info, void *context)
{
    if (came_while_finishing)
        _exit(128 + number);
    came_while_finishing = number;
    late_one_came_from_terminal = info->si_code == SI_KERNEL;
}

void bc_signals_begin_finishing(BcSignals *self)
{
    /* Ctrl+C can arrive twice, from the terminal and from sudo. */
    bc_signals_read(self, self->stops ? 20 * BC_NS_PER_MS : 0);

    const struct sigaction action = {.sa_sigaction = on_signal_while_finishing,
                                     .sa_flags = SA_RESTART | SA_SIGINFO};
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&self->stop_set, number) == 1)
            sigaction(number, &action, NULL);
    pthread_sigmask(SIG_UNBLOCK, &self->stop_set, NULL);
}

void bc_signals_end_finishing(BcSignals *self)
{
    pthread_sigmask(SIG_BLOCK, &self->stop_set, NULL);
}

bool bc_signals_came_while_finishing(void)
{
    return came_while_finishing;
}

void bc_signals_take_late(BcSignals *self)
{
    if (!came_while_finishing)
        return;
    self->last_stop = came_while_finishing;
    self->stops++;
    self->came_from_terminal |= late_one_came_from_terminal;
    came_while_finishing = 0;
}
