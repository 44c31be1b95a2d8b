/* Spends CPU time by the thread's own clock, so a busy machine does not change the amounts. */
#pragma once

#include <stdint.h>
#include <time.h>

enum {
    NS_PER_MS = 1000 * 1000
};

static inline int64_t thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

/* Inlined, so that the caller is the leaf of the samples. Reading the clock is a system call, and
 * is rare enough here to take well under 1% of them. */
static inline __attribute__((always_inline)) void burn_ms(int64_t ms)
{
    int64_t end_ns = thread_cpu_ns() + ms * NS_PER_MS;
    while (thread_cpu_ns() < end_ns)
        for (volatile int i = 0; i < 200000; i++)
            ;
}

static inline void sleep_ms(int64_t ms)
{
    struct timespec left = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * NS_PER_MS};
    while (nanosleep(&left, &left) != 0)
        ;
}
