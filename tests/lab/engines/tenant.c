/* What runs in the containers. It is built as red, tan and sky, which differ only in the name of
 * one function, and each is put at /app/a.
 *
 *     a once NAME MS STATUS    prints its own pid, works for that long and exits
 *     a steady NAME            works for a tenth of the time, for ever
 *     a brood NAME             the same, in children that run `a once NAME 5 0`
 *     a idle NAME              keeps a container running
 */
#include "tests/workloads/cases/scene.h"

#include <sys/wait.h>

#ifndef WORK
#define WORK red_work
#endif

enum {
    SPELL_MS = 10,
    REST_MS = 90,
};

static FRAME void WORK(int ms)
{
    burn_ms(ms);
}

static FRAME void once(char **args)
{
    printf("%d\n", getpid());
    WORK(number(args[1]));
    exit(number(args[2]));
}

static FRAME void steady(char **args)
{
    for (alarm(0);; sleep_ms(REST_MS))
        WORK(SPELL_MS);
}

static FRAME void brood(char **args)
{
    take_name("brood");
    for (alarm(0);; sleep_ms(REST_MS)) {
        if (fork() == 0) {
            close(STDOUT_FILENO);
            execl("/app/a", "/app/a", "once", args[0], "5", "0", NULL);
            err(1, "cannot run /app/a");
        }
        wait(NULL);
    }
}

static void idle(char **args)
{
    alarm(0);
    pause();
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        {"once", once}, {"steady", steady}, {"brood", brood}, {"idle", idle}, {0},
    };
    const Scene *scene = choose_scene(scenes, argv);
    must(argc == (scene->play == once ? 5 : 3), "run with these arguments");
    take_name(argv[2]);
    scene->play(argv + 2);
    return 0;
}
