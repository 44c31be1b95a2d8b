/* Threads that are born all the time, each from the one before, so that some are born during any
 * attach. Once the file "go" exists each works for 4 ms, and then it prints how many there were. */
#include "tests/workloads/burn.h"

#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    AT_FIRST = 100, /* these make an attach take a while */
    AT_MOST = 600,
    LIFETIME_S = 60,
};

static atomic_int count;
static atomic_bool is_over;
static sem_t turn, done;

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "runner");
    const int place = ++count;
    if (place == AT_FIRST) {
        puts("ready");
        fflush(stdout);
    }
    if (place >= AT_FIRST)
        sleep_ms(1);

    pthread_t next;
    if (is_over || place == AT_MOST)
        sem_post(&done);
    else if (pthread_create(&next, NULL, run, NULL) != 0)
        errx(1, "cannot start a thread");
    sem_wait(&turn);
    burn_ms(4);
    sem_post(&done);
    return NULL;
}

int main(void)
{
    alarm(LIFETIME_S);
    sem_init(&turn, 0, 0);
    sem_init(&done, 0, 0);
    pthread_t first;
    if (pthread_create(&first, NULL, run, NULL) != 0)
        errx(1, "cannot start a thread");
    while (access("go", F_OK) != 0)
        burn_ms(1);

    is_over = 1;
    sem_wait(&done);
    for (int i = 0; i < count; i++) {
        sem_post(&turn);
        sem_wait(&done);
    }
    printf("%d\n", count);
    return 0;
}
