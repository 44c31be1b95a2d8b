/* Starts short processes and threads without end, each with a name of its own. One process in ten
 * runs a new copy of this program, which is then deleted. On SIGINT or SIGTERM it prints how many
 * processes there were. Usage: churn */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS_EACH = 4,
    COPY_EVERY = 10,
};

static volatile sig_atomic_t is_over;

static void end(int signal_number)
{
    is_over = 1;
}

static void *take_name(void *unused)
{
    char name[16];
    snprintf(name, sizeof name, "t%d", gettid());
    prctl(PR_SET_NAME, name);
    return NULL;
}

static int live_briefly(void)
{
    pthread_t threads[THREADS_EACH];
    for (int i = 0; i < THREADS_EACH; i++)
        if (pthread_create(&threads[i], NULL, take_name, NULL) != 0)
            return 1;
    for (int i = 0; i < THREADS_EACH; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

static void copy_self(const char *name)
{
    const int from = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    const int to = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    if (from < 0 || to < 0 || sendfile(to, from, NULL, 1 << 30) <= 0)
        err(1, "cannot write %s", name);
    close(from);
    close(to);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return live_briefly();
    signal(SIGINT, end);
    signal(SIGTERM, end);
    long count = 0;
    for (; !is_over; count++) {
        char name[32];
        snprintf(name, sizeof name, "./copy-%ld", count);
        const int is_copy = count % COPY_EVERY == 0;
        if (is_copy)
            copy_self(name);
        if (fork() == 0) {
            execl(is_copy ? name : "/proc/self/exe", name, "child", NULL);
            _exit(1);
        }
        wait(NULL);
        if (is_copy)
            unlink(name);
    }
    printf("%ld\n", count);
    return 0;
}
