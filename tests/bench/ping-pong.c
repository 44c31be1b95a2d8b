/* Two threads on one CPU pass a byte back and forth. Prints the nanoseconds for each switch, and
 * how many switches the kernel counted. Usage: ping-pong SECONDS */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int there[2], back[2];

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *echo(void *unused)
{
    char byte;
    while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
        ;
    return NULL;
}

static void stay_on_last_cpu(void)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
        CPU_CLR(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

int main(int argc, char **argv)
{
    pthread_t partner;
    stay_on_last_cpu();
    if (argc != 2 || pipe(there) || pipe(back) || pthread_create(&partner, NULL, echo, NULL))
        return 1;

    const double start_s = now_s();
    const double seconds = strtod(argv[1], NULL);
    long trips = 0;
    for (char byte = 0; trips % 256 || now_s() - start_s < seconds; trips++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.1f %ld\n", (now_s() - start_s) * 1e9 / (2.0 * (double)trips),
           usage.ru_nvcsw + usage.ru_nivcsw);
    return 0;
}
