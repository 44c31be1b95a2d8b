/* Enters a cgroup with no exec, spends 5 ms there and exits, so that /proc never shows it.
 *
 *     enter move|fork|clone FOLDER [FILE]
 *
 * `move` moves itself, `fork` has a child do so, and `clone` has a child born there. Each waits for
 * FILE first, and a parent then lives on. The thread that enters is named after the way. */
#include "tests/workloads/burn.h"

#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void work_outside(void)
{
    burn_ms(5);
}

static void work_inside(void)
{
    burn_ms(5);
}

static void move(int folder_fd)
{
    work_outside();
    const int fd = openat(folder_fd, "cgroup.procs", O_WRONLY);
    if (fd < 0 || write(fd, "0", 1) != 1)
        err(1, "cannot enter the cgroup");
}

static long make_child(int folder_fd, const char *way)
{
    struct clone_args args = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = folder_fd};
    return strcmp(way, "clone") == 0 ? syscall(SYS_clone3, &args, sizeof args) : fork();
}

int main(int argc, char **argv)
{
    const int folder_fd = argc > 2 ? open(argv[2], O_RDONLY | O_DIRECTORY) : -1;
    if (folder_fd < 0)
        errx(2, "usage: enter move|fork|clone FOLDER [FILE]");
    while (argc > 3 && access(argv[3], F_OK) != 0)
        sleep_ms(10);

    const char *way = argv[1];
    const long child = strcmp(way, "move") == 0 ? 0 : make_child(folder_fd, way);
    if (child < 0)
        err(1, "cannot make a child");
    if (child) {
        wait(NULL);
        /* Where this is older than the recording, only its /proc has the child's mappings. */
        if (argc > 3)
            pause();
        return 0;
    }
    prctl(PR_SET_NAME, way);
    if (strcmp(way, "clone") != 0)
        move(folder_fd);
    work_inside();
    return 0;
}
