/* A server, and a client that wakes it ten times.
 *
 *     exchange serve pipe|unix|tcp          prints "PID PORT ready"
 *     exchange call pipe|unix|tcp PID PORT
 *
 * They meet at a file in the current folder, or at a loopback port that the kernel chose. */
#include "tests/workloads/cases/scene.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#define PLACE "meeting-place"

enum {
    REQUESTS = 10
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in tcp;
    struct sockaddr_un local;
} Address;

static socklen_t make_address(Address *address, const char *kind, int port)
{
    if (strcmp(kind, "unix") == 0) {
        address->local = (struct sockaddr_un){AF_UNIX, PLACE};
        return sizeof address->local;
    }
    address->tcp = (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    return sizeof address->tcp;
}

static int await_client(const char *kind)
{
    if (strcmp(kind, "pipe") == 0) {
        must(mkfifo(PLACE, 0600) == 0, "make a pipe");
        printf("%d 0 ready\n", getpid());
        return open(PLACE, O_RDONLY);
    }
    Address address;
    socklen_t bytes = make_address(&address, kind, 0);
    int door = socket(address.any.sa_family, SOCK_STREAM, 0);
    must(bind(door, &address.any, bytes) == 0 && listen(door, 1) == 0 &&
             getsockname(door, &address.any, &bytes) == 0,
         "listen");
    printf("%d %d ready\n", getpid(), strcmp(kind, "tcp") ? 0 : ntohs(address.tcp.sin_port));
    return accept(door, NULL, NULL);
}

static FRAME void await_request(int fd)
{
    receive_byte(fd);
}

static FRAME void serve(char **args)
{
    take_name("server");
    int fd = await_client(args[0]);
    for (int i = 0; i < REQUESTS; i++)
        await_request(fd);
}

static int reach_server(const char *kind, int port)
{
    if (strcmp(kind, "pipe") == 0)
        return open(PLACE, O_WRONLY);
    Address address;
    socklen_t bytes = make_address(&address, kind, port);
    int fd = socket(address.any.sa_family, SOCK_STREAM, 0);
    must(connect(fd, &address.any, bytes) == 0, "connect");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

static FRAME void call(char **args)
{
    take_name("outsider");
    int fd = reach_server(args[0], number(args[2]));
    for (int i = 0; i < REQUESTS; i++) {
        await_blocked(number(args[1]), SYS_read);
        sleep_ms(12);
        send_byte(fd);
    }
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {{"serve", serve}, {"call", call}, {0}};
    choose_scene(scenes, argv)->play(argv + 2);
    return 0;
}
