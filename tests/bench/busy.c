/* One busy thread, ten calls deep. Prints the share of its time that was taken from it.
 *
 * It reads the clock in a tight loop and adds up the gaps, so the answer does not depend on the
 * speed of the CPU, which on a shared machine varies by more than a profiler costs.
 *
 * Usage: busy SECONDS */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SHORTEST_GAP_NS 1000

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static int64_t spin(int64_t duration_ns)
{
    int64_t taken_ns = 0;
    for (int64_t last_ns = now_ns(), end_ns = last_ns + duration_ns; last_ns < end_ns;) {
        const int64_t gap_ns = now_ns() - last_ns;
        taken_ns += gap_ns >= SHORTEST_GAP_NS ? gap_ns : 0;
        last_ns += gap_ns;
    }
    return taken_ns;
}

__attribute__((noinline)) static int64_t descend(int depth, int64_t duration_ns)
{
    volatile int64_t taken_ns = depth ? descend(depth - 1, duration_ns) : spin(duration_ns);
    return taken_ns;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 1;
    const double duration_ns = strtod(argv[1], NULL) * 1e9;
    printf("%.6f\n", (double)descend(10, (int64_t)duration_ns) / duration_ns);
    return 0;
}
