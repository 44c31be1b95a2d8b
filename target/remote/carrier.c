#include "target/remote/carrier.h"

#include "common/base/descriptor.h"
#include "common/base/error.h"
#include "common/base/safe-text.h"
#include "common/base/span.h"
#include "target/remote/link.h"
#include "target/remote/terminal-loan.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SSH_FAILED 255
#define STEP_MS 50
#define KEPT_BYTES (64U << 10)
#define GRACE_US G_TIME_SPAN_SECOND

/* An ssh that goes on after saying something may be waiting for the user, as to touch a key. */
#define SHOW_ERRORS_AFTER_US G_TIME_SPAN_SECOND

G_GNUC_NORETURN static void run_child(char **argv, bool is_ssh, const int fds[3])
{
    if (is_ssh)
        setpgid(0, 0);
    else
        setsid();
    static const int signals[] = {SIGPIPE, SIGXFSZ, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        signal(signals[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int i = 0; i < 3; i++)
        dup2(fds[i], i);
    execvp(argv[0], argv);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
    _exit(127);
}

BcCarrier *bc_carrier_new(char **argv, bool is_ssh, GError **error)
{
    int to[2], from[2], errors[2];
    if (pipe2(to, O_CLOEXEC) != 0 || pipe2(from, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0) {
        bc_fail_errno(error, errno, "cannot start %s", argv[0]);
        return NULL;
    }
    signal(SIGCHLD, SIG_DFL);
    const pid_t pid = fork();
    if (pid == 0)
        run_child(argv, is_ssh, (int[]){to[0], from[1], is_ssh ? errors[1] : from[1]});
    if (pid < 0)
        bc_fail_errno(error, errno, "cannot start %s", argv[0]);
    if (pid > 0 && is_ssh)
        setpgid(pid, pid);
    close(to[0]);
    close(from[1]);
    close(errors[1]);
    fcntl(to[1], F_SETFL, O_NONBLOCK);
    fcntl(from[0], F_SETFL, O_NONBLOCK);
    fcntl(errors[0], F_SETFL, O_NONBLOCK);

    g_autoptr(BcCarrier) self = g_new(BcCarrier, 1);
    *self = (BcCarrier){MAX(pid, 0),
                        to[1],
                        from[0],
                        errors[0],
                        .said = g_string_new(NULL),
                        .errors = g_string_new(NULL)};
    return pid < 0 ? NULL : g_steal_pointer(&self);
}

static void take_back_terminal(BcCarrier *self)
{
    if (self->has_terminal)
        bc_terminal_take_back();
    self->has_terminal = false;
}

/* It stops when it reaches for the terminal. So does a jump host's ssh, a moment later and unseen,
 * which is why the group is woken at every look. */
static bool has_exited(BcCarrier *self)
{
    int status;
    const pid_t changed = self->pid ? waitpid(self->pid, &status, WNOHANG | WUNTRACED) : 0;
    if (changed > 0 && !WIFSTOPPED(status)) {
        const bool was_interrupted =
            self->has_terminal && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
        take_back_terminal(self);
        if (was_interrupted)
            kill(0, SIGINT); /* the key was meant for our whole job */
        self->status = status;
        self->pid = 0;
    } else if (changed > 0 && !self->has_terminal &&
               (WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU) &&
               !(self->has_terminal = bc_terminal_lend(self->pid))) {
        g_string_append(self->errors, "(it has a question, and no terminal to ask on)\n");
        kill(-self->pid, SIGKILL);
    }
    if (self->has_terminal)
        kill(-self->pid, SIGCONT);
    return !self->pid;
}

static bool has_exited_within(BcCarrier *self, int64_t patience_us)
{
    const int64_t deadline_us = g_get_monotonic_time() + patience_us;
    while (!has_exited(self) && g_get_monotonic_time() < deadline_us)
        g_usleep(2 * G_TIME_SPAN_MILLISECOND);
    return !self->pid;
}

void bc_carrier_end(BcCarrier *self, bool is_urgent)
{
    bc_descriptor_close(&self->to_fd);
    bc_descriptor_close(&self->from_fd);
    if (!has_exited_within(self, is_urgent ? 0 : GRACE_US)) {
        bc_carrier_read_errors(self);
        bc_descriptor_close(&self->errors_fd); /* its complaint at being killed would mislead */

        /* Once logged in, the group may hold the proxy of a ControlMaster that others use. A sudo
         * is not ours to signal, and ends with its server. */
        const pid_t pid = self->has_spoken ? self->pid : -self->pid;
        if (kill(pid, SIGTERM) == 0 && !has_exited_within(self, GRACE_US))
            kill(pid, SIGKILL);
        take_back_terminal(self);
        self->pid = 0;
        self->status = SIGTERM;
    }
    bc_carrier_read_errors(self);
}

bool bc_carrier_lost_link(const BcCarrier *self)
{
    return !WIFEXITED(self->status) || WEXITSTATUS(self->status) == SSH_FAILED;
}

void bc_carrier_free(BcCarrier *self)
{
    bc_carrier_end(self, false);
    bc_descriptor_close(&self->errors_fd);
    g_string_free(self->said, true);
    g_string_free(self->errors, true);
    g_free(self);
}

/* Returns how much of its start had to go. */
static size_t keep(GString *text, char *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (data[i] != '\r')
            g_string_append_c(text, data[i] ?: ' ');
    const size_t excess = text->len > 2 * KEPT_BYTES ? text->len - KEPT_BYTES : 0;
    g_string_erase(text, 0, (gssize)excess);
    return excess;
}

void bc_carrier_read_errors(BcCarrier *self)
{
    char block[KEPT_BYTES];
    const ssize_t count = self->errors_fd < 0 ? -1 : read(self->errors_fd, block, sizeof block);
    if (!count)
        bc_descriptor_close(&self->errors_fd);
    const size_t dropped = keep(self->errors, block, MAX(count, 0));
    self->shown_bytes -= MIN(self->shown_bytes, dropped);
}

void bc_carrier_show_errors(BcCarrier *self)
{
    g_auto(GStrv) lines = g_strsplit(self->errors->str + self->shown_bytes, "\n", -1);
    self->shown_bytes = self->errors->len;
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = bc_safe_text(g_strdelimit(*line, "\t", ' '));
        if (*safe)
            fprintf(stderr, "%s\n", safe);
    }
}

static bool await(BcCarrier *self, int fd, short events, const BcCarrierWait *wait)
{
    const int64_t start_us = g_get_monotonic_time();
    int64_t quiet_since_us = start_us;
    while (fd >= 0 && !wait->is_cancelled(wait->data)) {
        struct pollfd fds[] = {{fd, events}, {self->errors_fd, POLLIN}};
        poll(fds, G_N_ELEMENTS(fds), STEP_MS);
        const int64_t now_us = g_get_monotonic_time();
        if (fds[1].revents) {
            bc_carrier_read_errors(self);
            quiet_since_us = now_us;
        }
        if (fds[0].revents)
            return true;
        if (now_us - quiet_since_us > SHOW_ERRORS_AFTER_US)
            bc_carrier_show_errors(self);
        if (has_exited(self) && !poll(fds, 1, 0))
            return false;
        const bool has_limit = wait->timeout_ns && (!wait->awaits_first_words || self->said->len);
        if (has_limit && now_us - start_us > wait->timeout_ns / BC_NS_PER_US)
            return false;
    }
    return false;
}

/* Takes the last line out of `said`, if it is marked. */
static char *take_marked_line(GString *said)
{
    const char *before = memrchr(said->str, '\n', said->len - 1);
    const char *line = before ? before + 1 : said->str;
    if (!g_str_has_prefix(line, BC_LINK_MARK " "))
        return NULL;
    char *words = g_strchomp(g_strdup(line + strlen(BC_LINK_MARK " ")));
    g_string_truncate(said, line - said->str);
    return words;
}

char *bc_carrier_await_line(BcCarrier *self, const BcCarrierWait *wait)
{
    /* A byte at a time, since the frames follow the last line. */
    while (await(self, self->from_fd, POLLIN, wait)) {
        char c;
        ssize_t count = -1;
        for (size_t i = 0; i < KEPT_BYTES && (count = read(self->from_fd, &c, 1)) == 1; i++) {
            keep(self->said, &c, 1);
            char *words = c == '\n' ? take_marked_line(self->said) : NULL;
            if (words) {
                self->has_spoken = true;
                take_back_terminal(self);
                return words;
            }
        }
        if (!count)
            break;
    }
    return NULL;
}

bool bc_carrier_write(BcCarrier *self, const void *data, size_t bytes, const BcCarrierWait *wait)
{
    for (size_t done = 0; done < bytes;) {
        if (!await(self, self->to_fd, POLLOUT, wait))
            return false;
        const ssize_t count = write(self->to_fd, (const char *)data + done, bytes - done);
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        done += MAX(count, 0);
    }
    return true;
}
