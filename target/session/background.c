#include "target/session/background.h"

#include "common/base/error.h"
#include "target/session/message.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_END 0
#define WRITE_END 1

struct BcBackground {
    int null_fd;
    int ready_fds[2];
    int message_fds[2];
};

G_GNUC_NORETURN static void await_controller(BcBackground *self, pid_t controller)
{
    char ready;
    close(self->ready_fds[WRITE_END]);
    if (TEMP_FAILURE_RETRY(read(self->ready_fds[READ_END], &ready, 1)) == 1)
        _exit(0);

    /* One that fails has said why. */
    int status;
    if (waitpid(controller, &status, 0) == controller && WIFSIGNALED(status))
        fprintf(stderr, "bpfcollect: the session's controller was killed by signal %d\n",
                WTERMSIG(status));
    _exit(1);
}

/* Else a descriptor of ours could get the number of a closed stream, and be replaced with it. */
static int open_null_above_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

BcBackground *bc_background_fork(GError **error)
{
    BcBackground *self = g_new(BcBackground, 1);
    *self = (BcBackground){open_null_above_streams(), {-1, -1}, {-1, -1}};
    const bool is_set_up = self->null_fd >= 0 && pipe2(self->ready_fds, O_CLOEXEC) == 0 &&
                           pipe2(self->message_fds, O_CLOEXEC | O_NONBLOCK) == 0;
    const pid_t controller = is_set_up ? fork() : -1;
    if (controller > 0)
        await_controller(self, controller);
    if (controller == 0)
        return self;
    bc_fail_errno(error, errno, "cannot start the session's controller");
    bc_background_free(self);
    return NULL;
}

void bc_background_free(BcBackground *self)
{
    const int fds[] = {self->null_fd, self->ready_fds[READ_END], self->ready_fds[WRITE_END],
                       self->message_fds[READ_END], self->message_fds[WRITE_END]};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    g_free(self);
}

void bc_background_ignore_terminal(void)
{
    signal(SIGHUP, SIG_IGN);
    signal(SIGTSTP, SIG_IGN);
    signal(SIGTTIN, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
}

void bc_background_detach(BcBackground *self)
{
    dup2(self->null_fd, STDIN_FILENO);
    dup2(self->null_fd, STDOUT_FILENO);
    dup2(self->message_fds[WRITE_END], STDERR_FILENO);
    if (write(self->ready_fds[WRITE_END], "", 1) != 1)
        perror("bpfcollect: cannot let launch return");
}

void bc_background_take_messages(BcBackground *self, GString *text)
{
    /* A reply has room for this much. The rest goes with the next. */
    char buffer[BC_MESSAGE_MAX_BYTES / 4];
    const ssize_t bytes = read(self->message_fds[READ_END], buffer, sizeof buffer);
    g_string_append_len(text, buffer, MAX(bytes, 0));
}
