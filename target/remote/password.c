#include "target/remote/password.h"

#include "common/base/error.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define STEP_MS 50

void bc_password_clear(BcPassword *self)
{
    explicit_bzero(self, sizeof *self);
}

/* Only one line is taken: sudo would leave any other for the server to read. */
static bool read_line(BcPassword *self, int fd, const BcCarrierWait *wait)
{
    while (!wait->is_cancelled(wait->data)) {
        if (poll(&(struct pollfd){fd, POLLIN}, 1, STEP_MS) <= 0)
            continue;
        char c = '\n';
        if (read(fd, &c, 1) != 1 && !self->bytes)
            return false;
        if (c == '\n' || c == '\r') {
            self->line[self->bytes++] = '\n';
            return true;
        }
        if (self->bytes < sizeof self->line - 1)
            self->line[self->bytes++] = c;
    }
    return false;
}

static bool ask_terminal(BcPassword *self, int fd, const char *prompt, const BcCarrierWait *wait)
{
    struct termios before;
    if (tcgetattr(fd, &before) != 0)
        return false;
    struct termios hidden = before;
    hidden.c_lflag &= ~(ECHO | ECHONL);
    hidden.c_cc[VSUSP] = _POSIX_VDISABLE; /* a shell would turn the echo back on */
    if (tcsetattr(fd, TCSAFLUSH, &hidden) != 0)
        return false;
    dprintf(fd, "%s", prompt);
    const bool is_read = read_line(self, fd, wait);
    tcsetattr(fd, TCSAFLUSH, &before);
    dprintf(fd, "\n");
    return is_read;
}

static bool ask_program(BcPassword *self, const char *program, const char *prompt,
                        const BcCarrierWait *wait)
{
    int fds[2];
    if (pipe2(fds, O_CLOEXEC) != 0)
        return false;
    const pid_t pid = fork();
    if (pid == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        dup2(fds[1], STDOUT_FILENO);
        execlp(program, program, prompt, NULL);
        perror(program);
        _exit(127);
    }
    close(fds[1]);
    const bool is_read = pid > 0 && read_line(self, fds[0], wait);
    if (pid > 0 && wait->is_cancelled(wait->data))
        kill(pid, SIGTERM);
    int status = 1;
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    close(fds[0]);
    return is_read && !status;
}

static const char *named_by(const char *variable)
{
    const char *program = g_getenv(variable);
    return program && *program ? program : NULL;
}

bool bc_password_ask(BcPassword *self, const char *prompt, const BcCarrierWait *wait,
                     GError **error)
{
    bc_password_clear(self);
    const char *ours = named_by("BPFCOLLECT_ASKPASS");
    const char *program = ours ?: named_by("SUDO_ASKPASS") ?: named_by("SSH_ASKPASS");
    const bool is_forced =
        ours || (program && !g_strcmp0(g_getenv("SSH_ASKPASS_REQUIRE"), "force"));
    const int fd = is_forced ? -1 : open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (fd < 0 && !program)
        return bc_fail(error, BC_ERROR_NOT_FOUND,
                       "sudo wants a password, and there is no terminal to ask on");
    const bool is_given =
        fd < 0 ? ask_program(self, program, prompt, wait) : ask_terminal(self, fd, prompt, wait);
    if (fd >= 0)
        close(fd);
    return is_given || bc_fail(error, BC_ERROR_CANCELLED, "no password was given for sudo");
}
