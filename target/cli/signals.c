#include "target/cli/signals.h"

#include "common/base/span.h"

#include <poll.h>
#include <signal.h>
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
    sigaddset(&set, SIGCHLD);
    struct sigaction on_hangup;
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    *self = (BcSignals){.fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)};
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
        self->came_from_terminal |= info.ssi_code == SI_KERNEL;
    }
}
