/* Threads that are scheduled in different ways, and print the kernel's own account of each:
 *
 *     NAME TID CPU_NS STOLEN_NS VOLUNTARY_SWITCHES INVOLUNTARY_SWITCHES
 *
 * STOLEN_NS is time for which the thread held a CPU that the hypervisor had taken away. perf's
 * task clock includes that time and the CPU clock does not, so it is their difference. */
#include "tests/workloads/burn.h"

#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RALLIES = 5000
};

typedef struct {
    const char *name;
    void (*work)(void);
    pthread_t handle;
    pid_t tid;
    int64_t cpu_ns;
    int64_t stolen_ns;
    struct rusage usage;
} Thread;

static sem_t ping_turn, pong_turn;
static int rally_cpu;

static void stay_busy(void)
{
    burn_ms(600);
}

static void work_and_nap(void)
{
    for (int i = 0; i < 100; i++) {
        burn_ms(6);
        sleep_ms(3);
    }
}

static void rally(sem_t *mine, sem_t *other)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(rally_cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    for (int i = 0; i < RALLIES; i++) {
        sem_wait(mine);
        burn_ms(i % 10 == 0);
        sem_post(other);
    }
}

static void ping(void)
{
    rally(&ping_turn, &pong_turn);
}

static void pong(void)
{
    rally(&pong_turn, &ping_turn);
}

static int open_task_clock(void)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .exclude_kernel = 1, /* a plain user must say so; the clock counts all the same */
    };
    int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (fd < 0)
        err(1, "cannot open the task clock");
    return fd;
}

static void *run_thread(void *data)
{
    Thread *thread = data;
    thread->tid = gettid();
    pthread_setname_np(pthread_self(), thread->name);
    int task_clock = open_task_clock();
    int64_t start_cpu_ns = thread_cpu_ns();

    thread->work();

    int64_t held_ns;
    if (read(task_clock, &held_ns, sizeof held_ns) != sizeof held_ns)
        err(1, "cannot read the task clock");
    thread->stolen_ns = held_ns - (thread_cpu_ns() - start_cpu_ns);
    close(task_clock);
    thread->cpu_ns = thread_cpu_ns();
    getrusage(RUSAGE_THREAD, &thread->usage);
    return NULL;
}

int main(void)
{
    Thread threads[] = {
        {"busy", stay_busy},
        {"napper", work_and_nap},
        {"ping", ping},
        {"pong", pong},
    };
    Thread *end = threads + sizeof threads / sizeof *threads;

    rally_cpu = sched_getcpu();
    sem_init(&ping_turn, 0, 1);
    sem_init(&pong_turn, 0, 0);
    for (Thread *thread = threads; thread < end; thread++)
        if (pthread_create(&thread->handle, NULL, run_thread, thread) != 0)
            errx(1, "cannot start a thread");
    for (Thread *thread = threads; thread < end; thread++) {
        pthread_join(thread->handle, NULL);
        printf("%s %d %" PRId64 " %" PRId64 " %ld %ld\n", thread->name, thread->tid, thread->cpu_ns,
               thread->stolen_ns, thread->usage.ru_nvcsw, thread->usage.ru_nivcsw);
    }
    return 0;
}
