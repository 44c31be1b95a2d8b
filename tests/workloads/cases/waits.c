/* Waits whose lengths, stacks and wakers are known. */
#include "tests/workloads/cases/scene.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    STALLS = 6,
    STALL_MS = 30,
    IDLERS = 4,
};

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static atomic_int worker_tid, items_done, is_over;
static sem_t closing;

static FRAME void update_table(void)
{
    pthread_mutex_lock(&table);
    pthread_mutex_unlock(&table);
}

static FRAME void *run_worker(void *unused)
{
    take_name("worker");
    worker_tid = gettid();
    for (; !is_over; items_done++) {
        update_table();
        sleep_ms(1);
    }
    return NULL;
}

static FRAME void *run_idler(void *unused)
{
    take_name("idler");
    sem_wait(&closing);
    return NULL;
}

static FRAME void slow_write(void)
{
    sleep_ms(STALL_MS);
}

static FRAME void slow_compress(void)
{
    burn_ms(STALL_MS);
}

static FRAME void flush_table(void (*slow_call)(void))
{
    pthread_mutex_lock(&table);
    await_blocked(worker_tid, SYS_futex);
    slow_call();
    pthread_mutex_unlock(&table);
}

/* Holds the worker's mutex across a slow call, which sleeps and computes by turns. */
static FRAME void stalls(char **args)
{
    take_name("flusher");
    sem_init(&closing, 0, 0);
    pthread_t threads[IDLERS + 1];
    for (int i = 0; i <= IDLERS; i++)
        threads[i] = spawn(i ? run_idler : run_worker, NULL);
    for (int i = 0; i < STALLS; i++) {
        for (int goal = items_done + 50; items_done < goal;)
            sleep_ms(5);
        flush_table(i % 2 ? slow_compress : slow_write);
    }
    is_over = 1;
    for (int i = 0; i < IDLERS; i++)
        sem_post(&closing);
    for (int i = 0; i <= IDLERS; i++)
        pthread_join(threads[i], NULL);
}

static FRAME void *run_spinner(void *unused)
{
    take_name("spinner");
    while (!is_over)
        ;
    return NULL;
}

static FRAME void nap(int ms)
{
    sleep_ms(ms);
}

/* Arguments: COUNT MS. The naps end while another thread has the CPU. */
static FRAME void naps(char **args)
{
    stay_on_this_cpu();
    pthread_t spinner = spawn(run_spinner, NULL);
    for (int i = number(args[0]); i > 0; i--)
        nap(number(args[1]));
    is_over = 1;
    pthread_join(spinner, NULL);
}

/* The parent of a vfork waits uninterruptibly until its child ends. */
static FRAME void in_vfork(char **args)
{
    const int parent = getpid();
    /* NOLINTBEGIN(clang-analyzer-*fork): the child only reads a file and sleeps */
    if (vfork() == 0) {
        take_name("child");
#ifdef SYS_vfork
        await_blocked(parent, SYS_vfork);
#else
        await_blocked(parent, SYS_clone);
#endif
        nap(50);
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-*fork) */
    wait(NULL);
}

static int bell[2];
static _Atomic int64_t answered_ns;

static FRAME void *run_latecomer(void *unused)
{
    take_name("latecomer");
    for (worker_tid = gettid();; answered_ns = clock_ns(CLOCK_MONOTONIC))
        receive_byte(bell[0]);
    return NULL;
}

/* Wakes a thread and keeps its CPU for 20 ms more, five times. Prints each time from just before
 * the wake-up until just after the thread ran, or "refused". */
static FRAME void late(char **args)
{
    stay_on_this_cpu();
    must(pipe(bell) == 0, "make a pipe");
    spawn(run_latecomer, NULL);
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0) {
        puts("refused");
        return;
    }
    while (!worker_tid)
        nap(1);
    for (int i = 0; i < 5; i++) {
        await_blocked(worker_tid, SYS_read);
        nap(15);
        const int64_t rung_ns = clock_ns(CLOCK_MONOTONIC);
        send_byte(bell[1]);
        burn_ms(20);
        while (answered_ns < rung_ns)
            nap(1);
        printf("%ld\n", answered_ns - rung_ns);
    }
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        {"stalls", stalls}, {"naps", naps}, {"in-vfork", in_vfork}, {"late", late}, {0},
    };
    choose_scene(scenes, argv)->play(argv + 2);
    return 0;
}
