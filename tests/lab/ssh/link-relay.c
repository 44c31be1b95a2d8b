/* A ProxyCommand for ssh, whose link a test spoils by making files in the current folder:
 *
 *     link-relay PORT     joins stdin and stdout to that port of 127.0.0.1
 *
 *     slow     while it exists, the guest's data trickles
 *     silent   nothing passes either way, and the guest is not told, even after ssh has ended
 *     cut      closes both ends
 */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TICK_MS = 20,
    SLOW_BYTES_PER_TICK = 32,
    BUFFER_BYTES = 16384,
    LIFETIME_S = 900, /* for one that a failed test leaves behind */
};

static bool exists(const char *file)
{
    return access(file, F_OK) == 0;
}

static int connect_to(const char *port)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(strtol(port, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    /* Left alone, the kernel would take in megabytes on a slow link's behalf. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_BYTES}, sizeof(int)) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
        connect(fd, (const struct sockaddr *)&address, sizeof address) != 0)
        err(1, "cannot connect to port %s", port);
    return fd;
}

static void pass(int from, int to, size_t most_bytes)
{
    char buffer[BUFFER_BYTES];
    const ssize_t bytes = read(from, buffer, most_bytes);
    if (bytes <= 0 || write(to, buffer, bytes) != bytes)
        exit(0);
}

static void pass_both_ways(int guest)
{
    struct pollfd ends[] = {{STDIN_FILENO, POLLIN, 0}, {guest, POLLIN, 0}};
    poll(ends, 2, TICK_MS);
    const bool is_slow = exists("slow");
    if (ends[0].revents)
        pass(STDIN_FILENO, guest, BUFFER_BYTES);
    if (ends[1].revents)
        pass(guest, STDOUT_FILENO, is_slow ? SLOW_BYTES_PER_TICK : BUFFER_BYTES);
    if (is_slow)
        poll(NULL, 0, TICK_MS);
}

static bool folder_exists(void)
{
    char path[4096];
    return getcwd(path, sizeof path);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: link-relay PORT");
    const int guest = connect_to(argv[1]);
    alarm(LIFETIME_S);
    signal(SIGHUP, SIG_IGN);
    /* A network does not hold ssh's stderr open. */
    close(STDERR_FILENO);

    while (!exists("cut") && folder_exists()) {
        if (exists("silent"))
            poll(NULL, 0, TICK_MS);
        else
            pass_both_ways(guest);
    }
    return 0;
}
