// go:build cgo
//  +build cgo

/* The C side of with-c.go. It is built without frame pointers. */
#include "tests/workloads/burn.h"

#include <pthread.h>

#define FRAME __attribute__((noipa))

void calledBack(void);

static FRAME void c_leaf(long ms)
{
    burn_ms(ms);
    sleep_ms(ms);
}

FRAME void c_outer(long ms)
{
    c_leaf(ms);
}

FRAME void c_calls_back(long ms)
{
    calledBack();
    c_leaf(ms);
}

static FRAME void *c_thread(void *data)
{
    calledBack();
    return data;
}

FRAME void c_starts_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, c_thread, NULL);
    pthread_join(thread, NULL);
}
