/* Threads on one CPU pass a byte round a ring, and each works a little in some calls before it
 * passes it on. Usage: relay PASSES */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 32

static int pipes[THREADS][2];
static long laps;

/* The path's bits choose the calls, so there are many stacks. */
static __attribute__((noinline)) void descend(unsigned path, int out)
{
    static volatile unsigned sum;
    if (path < 2) {
        for (unsigned i = 0; i < 500; i++)
            sum += i;
        if (write(out, "", 1) != 1)
            exit(1);
    } else if (path % 2) {
        descend(path / 2, out);
        sum += 1;
    } else {
        descend(path / 4, out);
        sum ^= path;
    }
}

static void *run(void *data)
{
    const long number = (long)data;
    char byte;
    for (long lap = 0; lap < laps && read(pipes[number][0], &byte, 1) == 1; lap++)
        descend(lap * 7919 % 4096, pipes[(number + 1) % THREADS][1]);
    return NULL;
}

int main(int argc, char **argv)
{
    cpu_set_t cpus = {0};
    CPU_SET(sched_getcpu(), &cpus);
    /* As batch threads, they are not preempted by those they wake, with or without a profiler. */
    if (argc != 2 || sched_setaffinity(0, sizeof cpus, &cpus) ||
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}))
        return 1;
    laps = strtol(argv[1], NULL, 10) / THREADS;
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        if (pipe(pipes[i]))
            return 1;
    for (long i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run, (void *)i))
            return 1;
    if (write(pipes[0][1], "", 1) != 1)
        return 1;
    for (long i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
