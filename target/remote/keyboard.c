#include "target/remote/keyboard.h"

#include <errno.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

static struct termios usual;
static volatile sig_atomic_t is_taken;

void bc_keyboard_release(void)
{
    if (is_taken && tcgetpgrp(STDIN_FILENO) == getpgrp())
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    is_taken = 0;
}

/* SA_RESETHAND has put the default action back, which follows once this returns. */
static void on_suspend(int number)
{
    const int errnum = errno;
    bc_keyboard_release();
    raise(number);
    errno = errnum;
}

void bc_keyboard_take(void)
{
    if (is_taken || tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, &usual) != 0)
        return;
    struct termios keys = usual;
    keys.c_iflag &= ~ICRNL;
    keys.c_lflag &= ~(ICANON | ECHO | IEXTEN);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VTIME] = 0;
    is_taken = 1;
    sigaction(SIGTSTP,
              &(struct sigaction){.sa_handler = on_suspend, .sa_flags = SA_RESETHAND | SA_RESTART},
              NULL);
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}
