#include "target/remote/worker.h"

#include "common/base/error.h"
#include "target/remote/terminal-loan.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

/* Of each pair of descriptors. */
enum {
    OURS,
    THEIRS
};

/* On a terminal a program prints each line at once. The client's terminal turns line breaks into
 * its own. */
static bool open_terminal(int pair[2], const BcCallHead *head)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    struct termios modes;
    if ((pair[OURS] = posix_openpt(flags)) < 0)
        return false;
    if (unlockpt(pair[OURS]) != 0 || (pair[THEIRS] = open(ptsname(pair[OURS]) ?: "", flags)) < 0 ||
        tcgetattr(pair[THEIRS], &modes) != 0) {
        close(pair[OURS]);
        return false;
    }
    modes.c_oflag &= ~OPOST;
    tcsetattr(pair[THEIRS], TCSANOW, &modes);
    ioctl(pair[OURS], TIOCSWINSZ, &(struct winsize){head->rows, head->columns});
    return true;
}

static bool open_input(int pair[2], const int *terminal)
{
    int ends[2];
    if (terminal) {
        ends[0] = fcntl(terminal[THEIRS], F_DUPFD_CLOEXEC, 0);
        ends[1] = fcntl(terminal[OURS], F_DUPFD_CLOEXEC, 0);
    } else if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    pair[THEIRS] = ends[0];
    pair[OURS] = ends[1];
    return ends[0] >= 0 && ends[1] >= 0;
}

/* So that the program has a /dev/tty. We lead its session and the worker does not, since a leader's
 * exit hangs up on the foreground. */
static void control_terminal(int fd)
{
    signal(SIGTTOU, SIG_IGN);
    setsid();
    ioctl(fd, TIOCSCTTY, 0);
}

static void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

typedef struct {
    int input[2], output[2], errors[2], report[2], bulletins[2];
} Pipes;

static void close_side(const Pipes *pipes, int side)
{
    close(pipes->input[side]);
    close(pipes->output[side]);
    close(pipes->errors[side]);
    if (side == OURS) {
        close(pipes->report[side]);
        close(pipes->bulletins[side]);
    }
}

static void become_worker(const Pipes *pipes, const int *private_fds)
{
    setpgid(0, 0);
    tcsetpgrp(pipes->input[THEIRS], getpid());
    reset_signals();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(pipes->input[THEIRS], STDIN_FILENO);
    dup2(pipes->output[THEIRS], STDOUT_FILENO);
    dup2(pipes->errors[THEIRS], STDERR_FILENO);
    close_side(pipes, OURS);
    close_side(pipes, THEIRS);
    for (; *private_fds >= 0; private_fds++)
        close(*private_fds);
}

static void adopt(BcWorker *self, const Pipes *pipes)
{
    close_side(pipes, THEIRS);
    close(pipes->report[THEIRS]);
    close(pipes->bulletins[THEIRS]);
    self->input_fd = pipes->input[OURS];
    self->fds[BC_FRAME_REPORT] = pipes->report[OURS];
    self->fds[BC_FRAME_OUTPUT] = pipes->output[OURS];
    self->fds[BC_FRAME_ERRORS] = pipes->errors[OURS];
    self->fds[BC_FRAME_BULLETIN] = pipes->bulletins[OURS];
    fcntl(self->input_fd, F_SETFL, O_NONBLOCK);
    for (size_t i = 0; i < BC_N_FRAME_TYPES; i++)
        if (self->fds[i] >= 0)
            fcntl(self->fds[i], F_SETFL, O_NONBLOCK);
}

bool bc_worker_start(BcWorker *self, const BcCallHead *head, char **words, BcWorkFunc work,
                     pid_t caller_pid, const int *private_fds, GError **error)
{
    *self = (BcWorker){.input_fd = -1};
    for (size_t i = 0; i < BC_N_FRAME_TYPES; i++)
        self->fds[i] = -1;

    Pipes pipes;
    const bool has_terminal = head->shows_on_terminal && open_terminal(pipes.output, head);
    self->input_is_terminal = has_terminal && head->reads_terminal;
    const pid_t server_pid = getpid();
    if ((!has_terminal && pipe2(pipes.output, O_CLOEXEC) != 0) ||
        !open_input(pipes.input, self->input_is_terminal ? pipes.output : NULL) ||
        pipe2(pipes.errors, O_CLOEXEC) != 0 || pipe2(pipes.report, O_CLOEXEC) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pipes.bulletins) != 0)
        return bc_fail_errno(error, errno, "cannot make pipes");
    if (self->input_is_terminal)
        control_terminal(pipes.input[THEIRS]);
    if ((self->pid = fork()) < 0)
        return bc_fail_errno(error, errno, "cannot start a process");

    if (self->pid == 0) {
        become_worker(&pipes, private_fds);
        const BcServing serving = {words[0], pipes.report[THEIRS], pipes.bulletins[THEIRS],
                                   server_pid, caller_pid};
        exit(work(words + 1, &serving));
    }
    setpgid(self->pid, self->pid);
    adopt(self, &pipes);
    return true;
}

void bc_worker_leave_output(BcWorker *self)
{
    if (self->input_is_terminal)
        bc_terminal_take_back();
    for (BcFrameType type = BC_FRAME_OUTPUT; type <= BC_FRAME_ERRORS; type++) {
        if (self->fds[type] < 0 || fork() != 0)
            continue;
        reset_signals();
        setsid();
        dup2(self->fds[type], STDIN_FILENO);
        fcntl(STDIN_FILENO, F_SETFL, 0);
        execlp("cat", "cat", NULL);
        _exit(1);
    }
}
