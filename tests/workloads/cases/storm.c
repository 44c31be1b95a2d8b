/* Long waits during and straight after bursts of very short ones, all on one CPU.
 *
 * `ping` and `pong` make the bursts, and ping rests after each. All the while `napper` takes naps
 * of 2 ms, and `ringer` wakes `listener` after 12 ms. Each prints how long it knew itself alive. */
#include "tests/workloads/cases/scene.h"

#include <stdatomic.h>

enum {
    BURSTS = 8,
    TRIPS = 1250,
};

static int there[2], back[2], bell[2];
static atomic_int is_over;

static FRAME void rest(int ms)
{
    sleep_ms(ms);
}

static FRAME void ping(void)
{
    for (int burst = 0; burst < BURSTS; burst++) {
        for (int i = 0; i < TRIPS; i++) {
            send_byte(there[1]);
            receive_byte(back[0]);
        }
        rest(burst % 2 ? 2 : 15);
    }
    is_over = 1;
}

static FRAME void pong(void)
{
    for (int i = 0; i < BURSTS * TRIPS; i++) {
        receive_byte(there[0]);
        send_byte(back[1]);
    }
}

static FRAME void napper(void)
{
    while (!is_over)
        rest(2);
}

static FRAME void ringer(void)
{
    while (!is_over) {
        rest(12);
        send_byte(bell[1]);
    }
    close(bell[1]);
}

static FRAME void listener(void)
{
    for (char byte; read(bell[0], &byte, 1) == 1;)
        ;
}

typedef struct {
    const char *name;
    void (*play)(void);
    pthread_t thread;
    int64_t life_ns;
} Role;

static FRAME void *run_role(void *data)
{
    Role *role = data;
    const int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    take_name(role->name);
    role->play();
    role->life_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
    return NULL;
}

int main(void)
{
    Role roles[] = {
        {"napper", napper}, {"listener", listener}, {"ringer", ringer},
        {"pong", pong},     {"ping", ping},         {0},
    };
    alarm(LIFETIME_S);
    stay_on_this_cpu();
    must(pipe(there) == 0 && pipe(back) == 0 && pipe(bell) == 0, "make pipes");
    for (Role *role = roles; role->name; role++)
        role->thread = spawn(run_role, role);
    for (Role *role = roles; role->name; role++) {
        pthread_join(role->thread, NULL);
        printf("%s %ld\n", role->name, role->life_ns);
    }
    return 0;
}
