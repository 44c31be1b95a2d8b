/* For programs that play one of several scenes, with threads that keep in step by watching each
 * other and never by guessing at a delay. */
#pragma once

#include "tests/workloads/cases/frames.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A program that a failed test leaves behind ends by itself. */
enum {
    LIFETIME_S = 120
};

typedef struct {
    const char *name;
    void (*play)(char **args);
} Scene;

/* The scene that the first argument names. `scenes` ends with an empty one. */
static inline const Scene *choose_scene(const Scene *scenes, char **argv)
{
    alarm(LIFETIME_S);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (; argv[1] && scenes->name; scenes++)
        if (strcmp(scenes->name, argv[1]) == 0)
            return scenes;
    errx(2, "the first argument must name a scene");
}

static inline int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static inline void must(int succeeded, const char *what)
{
    if (!succeeded)
        err(1, "cannot %s", what);
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static inline void take_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}

static inline pthread_t spawn(void *(*run)(void *), void *data)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    must(pthread_create(&thread, &small, run, data) == 0, "start a thread");
    return thread;
}

/* Threads that start later share that CPU. */
static inline void stay_on_this_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    must(sched_setaffinity(0, sizeof one, &one) == 0, "stay on one CPU");
}

/* The kernel gives the number of a system call only once the thread has left its CPU. */
static inline void await_blocked(int tid, int system_call)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/syscall", tid);
    for (;; sleep_ms(1)) {
        char text[32] = "";
        int fd = open(path, O_RDONLY);
        must(fd >= 0 && read(fd, text, sizeof text - 1) > 0, "read a thread's system call");
        close(fd);
        if (text[0] != 'r' && number(text) == system_call)
            return;
    }
}

static inline __attribute__((always_inline)) void send_byte(int fd)
{
    must(write(fd, "x", 1) == 1, "write");
}

static inline __attribute__((always_inline)) void receive_byte(int fd)
{
    char byte;
    must(read(fd, &byte, 1) == 1, "read");
}
