#include "target/remote/terminal-loan.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

bool bc_terminal_lend(pid_t group)
{
    const int fd = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_lent = tcsetpgrp(fd, group) == 0;
    close(fd);
    return is_lent;
}

void bc_terminal_take_back(void)
{
    const sighandler_t before = signal(SIGTTOU, SIG_IGN);
    bc_terminal_lend(getpgrp());
    signal(SIGTTOU, before);
}
