/* Runs outer > middle > inner > leaf in its main thread and then in a second one. It is built in
 * each usual way. With an argument, both threads sleep there until they are killed. */
#include "tests/workloads/cases/scene.h"

static int parks;

static FRAME void park(void)
{
    for (;;)
        pause();
}

static FRAME void inner(void)
{
    char room[40];
    KEEP(room);
    if (parks)
        park();
    leaf(4);
}

static FRAME void middle(void)
{
    char room[3000];
    KEEP(room);
    inner();
}

static FRAME void outer(void)
{
    char room[200];
    KEEP(room);
    middle();
}

static FRAME void *run_second(void *unused)
{
    take_name("second");
    outer();
    return NULL;
}

int main(int argc, char **argv)
{
    alarm(LIFETIME_S);
    take_name("first");
    parks = argc > 1;
    if (parks)
        spawn(run_second, NULL);
    outer();
    return pthread_join(spawn(run_second, NULL), NULL);
}
