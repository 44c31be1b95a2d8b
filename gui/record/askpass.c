#include "gui/record/askpass.h"

#include "common/base/error.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define LINK_NAME "bpfcollect-askpass"
#define SOCKET_NAME "socket"
#define LONGEST_PACKET_BYTES 8192

/* A question is one packet: a digit for its kind, then the prompt. An answer is one too, and ends
 * with a newline. */

struct BcAskpass {
    const BcAskpassListener *listener;
    void *owner;
    char *folder;
    char *program;
    int door_fd;
    int asker_fd; /* or -1 */
    guint watch;  /* of the asker, or without one of the door */
};

static bool address_in(const char *folder, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    errno = ENAMETOOLONG;
    return (size_t)snprintf(address->sun_path, sizeof address->sun_path, "%s/" SOCKET_NAME,
                            folder) < sizeof address->sun_path;
}

/* The program that ssh or sudo runs */

bool bc_askpass_is_called(char **argv)
{
    return argv[0] && g_str_has_suffix(argv[0], "/" LINK_NAME);
}

static BcQuestionKind kind_of(const char *prompt)
{
    const char *hint = g_getenv("SSH_ASKPASS_PROMPT");
    if (g_strcmp0(hint, "none") == 0)
        return BC_QUESTION_NOTICE;

    /* ssh gives no hint with its questions about host keys. */
    const bool is_choice = g_strcmp0(hint, "confirm") == 0 || strstr(prompt, "(yes/no");
    return is_choice ? BC_QUESTION_YES_OR_NO : BC_QUESTION_SECRET;
}

int bc_askpass_main(char **argv)
{
    g_autofree char *folder = g_path_get_dirname(argv[0]);
    const char *prompt = argv[1] ?: "Password:";
    char packet[LONGEST_PACKET_BYTES];
    snprintf(packet, sizeof packet, "%d%s", kind_of(prompt), prompt);

    struct sockaddr_un address;
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (fd < 0 || !address_in(folder, &address) ||
        connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        send(fd, packet, strlen(packet), MSG_NOSIGNAL) < 0)
        return EXIT_FAILURE;
    const ssize_t length = recv(fd, packet, sizeof packet, 0);
    const bool is_answered = length > 0 && write(STDOUT_FILENO, packet, length) == length;
    explicit_bzero(packet, sizeof packet);
    return is_answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The viewer's side */

static gboolean on_knock(int fd, GIOCondition condition, void *data);

static void await_asker(BcAskpass *self)
{
    g_clear_handle_id(&self->watch, g_source_remove);
    if (self->asker_fd >= 0)
        close(self->asker_fd);
    self->asker_fd = -1;

    /* After any news that the recording has begun, which ends the time for questions. */
    self->watch =
        g_unix_fd_add_full(G_PRIORITY_HIGH_IDLE, self->door_fd, G_IO_IN, on_knock, self, NULL);
}

static gboolean on_packet(int fd, GIOCondition condition, void *data)
{
    BcAskpass *self = data;
    char packet[LONGEST_PACKET_BYTES] = {0};
    if (recv(fd, packet, sizeof packet - 1, 0) > 0 && strchr("012", packet[0]) && packet[0]) {
        self->listener->asked(self->owner, packet[0] - '0', packet + 1);
    } else {
        await_asker(self);
        self->listener->withdrawn(self->owner);
    }
    return G_SOURCE_CONTINUE;
}

static gboolean on_knock(int fd, GIOCondition condition, void *data)
{
    BcAskpass *self = data;
    self->asker_fd = accept4(fd, NULL, NULL, SOCK_CLOEXEC);
    if (self->asker_fd < 0)
        return G_SOURCE_CONTINUE;
    self->watch = g_unix_fd_add(self->asker_fd, G_IO_IN, on_packet, self);
    return G_SOURCE_REMOVE;
}

void bc_askpass_answer(BcAskpass *self, const char *answer)
{
    struct iovec parts[] = {{(char *)answer, strlen(answer)}, {"\n", 1}};
    if (self->asker_fd >= 0)
        sendmsg(self->asker_fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
    await_asker(self);
}

static bool furnish(BcAskpass *self)
{
    /* Unlike the binary's path, this outlasts an upgrade. */
    g_autofree char *pid = g_file_read_link("/proc/self", NULL);
    g_autofree char *binary = g_build_filename("/proc", pid, "exe", NULL);
    struct sockaddr_un address;
    self->door_fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return self->door_fd >= 0 && symlink(binary, self->program) == 0 &&
           address_in(self->folder, &address) &&
           bind(self->door_fd, (struct sockaddr *)&address, sizeof address) == 0 &&
           listen(self->door_fd, 4) == 0;
}

BcAskpass *bc_askpass_new(const BcAskpassListener *listener, void *owner, GError **error)
{
    const char *runtime = g_getenv("XDG_RUNTIME_DIR");
    const char *parent = runtime && access(runtime, W_OK) == 0 ? runtime : g_get_tmp_dir();
    g_autofree char *folder = g_build_filename(parent, "bpfcollect-ui-XXXXXX", NULL);
    if (!g_mkdtemp_full(folder, 0700)) {
        bc_fail_errno(error, errno, "cannot make a folder in %s to ask for passwords", parent);
        return NULL;
    }
    BcAskpass *self = g_new(BcAskpass, 1);
    *self = (BcAskpass){
        listener, owner, g_strdup(folder), g_build_filename(folder, LINK_NAME, NULL), -1, -1};
    if (!furnish(self)) {
        bc_fail_errno(error, errno, "cannot make a socket in %s to ask for passwords", parent);
        bc_askpass_free(self);
        return NULL;
    }
    await_asker(self);
    return self;
}

void bc_askpass_free(BcAskpass *self)
{
    g_clear_handle_id(&self->watch, g_source_remove);
    if (self->asker_fd >= 0)
        close(self->asker_fd);
    if (self->door_fd >= 0)
        close(self->door_fd);
    g_autofree char *socket_path = g_build_filename(self->folder, SOCKET_NAME, NULL);
    unlink(socket_path);
    unlink(self->program);
    rmdir(self->folder);
    g_free(self->program);
    g_free(self->folder);
    g_free(self);
}

const char *bc_askpass_program(const BcAskpass *self)
{
    return self->program;
}
