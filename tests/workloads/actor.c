/* Performs the steps on its command line in order, so that a test can script a process:
 *
 *     actor name=first spin=100 mark=ready spin-until=stop exit=3
 *
 * Tests and actors wait for each other through files, never by guessing at a delay. */
#include "tests/workloads/burn.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* An actor that a failed test leaves behind ends by itself. */
enum {
    LIFETIME_S = 60
};

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

static void spin_for(const char *ms)
{
    burn_ms(number(ms));
}

static void spin_again(const char *ms)
{
    burn_ms(number(ms));
}

static void spin_until(const char *file)
{
    while (access(file, F_OK) != 0) {
        burn_ms(5);
        sleep_ms(1);
    }
}

static void sleep_for(const char *ms)
{
    sleep_ms(number(ms));
}

static void sleep_until(const char *file)
{
    while (access(file, F_OK) != 0)
        sleep_ms(10);
}

static void take_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}

/* The file appears whole, holding this process's id. */
static void mark(const char *file)
{
    char partial[PATH_MAX];
    snprintf(partial, sizeof partial, "%s.partial", file);
    FILE *out = fopen(partial, "w");
    if (!out || fprintf(out, "%d\n", getpid()) < 0 || fclose(out) != 0 || rename(partial, file))
        err(1, "cannot write %s", file);
}

static void *run_helper(void *file)
{
    take_name("helper");
    spin_until(file);
    return NULL;
}

static void start_helper(const char *file)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_helper, (void *)file) != 0)
        errx(1, "cannot start a thread");
}

static void *return_turns(void *data)
{
    for (sem_t *turns = data; sem_wait(&turns[0]) == 0;)
        sem_post(&turns[1]);
    return NULL;
}

/* Two threads on one CPU take turns until the kernel has counted so many switches. */
static void storm(const char *switches)
{
    static sem_t turns[2];
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    pthread_t thread;
    if (sched_setaffinity(0, sizeof one, &one) || sem_init(&turns[0], 0, 0) ||
        sem_init(&turns[1], 0, 0) || pthread_create(&thread, NULL, return_turns, turns))
        errx(1, "cannot start a storm");
    for (struct rusage usage = {0}; usage.ru_nvcsw + usage.ru_nivcsw < number(switches);) {
        for (int i = 0; i < 1000; i++) {
            sem_post(&turns[0]);
            sem_wait(&turns[1]);
        }
        getrusage(RUSAGE_SELF, &usage);
        alarm(LIFETIME_S);
    }
}

static void note_sigterm(int signal_number)
{
    static const char message[] = "got SIGTERM\n";
    _exit(write(STDOUT_FILENO, message, sizeof message - 1) < 0 ? 1 : 42);
}

static void trap_sigterm(const char *unused)
{
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_sigterm}, NULL);
}

static void raise_signal(const char *signal_number)
{
    raise(number(signal_number));
}

/* As a careless setproctitle() does, so that /proc reads on into the environment. */
static void spoil_title(const char *unused)
{
    memset(program_invocation_name, 'x', environ[0] - program_invocation_name);
    mark("spoiled");
    pause();
}

static void exit_with(const char *status)
{
    exit(number(status));
}

static const struct {
    const char *name;
    void (*perform)(const char *value);
} steps[] = {
    {"spin", spin_for},           /* =MS of CPU time */
    {"spin-again", spin_again},   /* =MS, in a function of another name */
    {"spin-until", spin_until},   /* =FILE exists */
    {"sleep", sleep_for},         /* =MS */
    {"sleep-until", sleep_until}, /* =FILE exists */
    {"helper", start_helper},     /* =FILE: a thread called "helper" spins until it exists */
    {"storm", storm},             /* =SWITCHES */
    {"name", take_name},          /* =NAME */
    {"mark", mark},               /* =FILE */
    {"trap", trap_sigterm},       /* on SIGTERM, print "got SIGTERM" and exit with 42 */
    {"raise", raise_signal},      /* =SIGNAL, by number */
    {"spoil-title", spoil_title}, /* then mark "spoiled" and sleep for good */
    {"exit", exit_with},          /* =STATUS */
};

static void perform(const char *word)
{
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (strlen(steps[i].name) == length && strncmp(word, steps[i].name, length) == 0) {
            steps[i].perform(word[length] ? word + length + 1 : "");
            return;
        }
    }
    errx(2, "there is no step '%s'", word);
}

int main(int argc, char **argv)
{
    alarm(LIFETIME_S);
    for (int i = 1; i < argc; i++)
        perform(argv[i]);
    return 0;
}
