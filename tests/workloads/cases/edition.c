/* Built twice, as "red" and "tan", each as a program and as a library. The two have their code at
 * the same offsets, and differ in their names and in the sizes of their frames.
 *
 *     red THREAD-NAME MS
 */
#include "tests/workloads/cases/scene.h"

#ifndef EDITION
#define EDITION red
#define FRAME_WORDS 32
#endif

#define JOIN(edition, name) edition##_##name
#define NAME_IN(edition, name) JOIN(edition, name)
#define OWN(name) NAME_IN(EDITION, name)

void run(int ms);

static FRAME void decoy(void)
{
    sleep_ms(1);
}

/* The other edition's rules would find a plausible return address in this frame. */
static FRAME void OWN(inner)(int ms)
{
    volatile uintptr_t room[FRAME_WORDS];
    for (int i = 0; i < FRAME_WORDS; i++)
        room[i] = (uintptr_t)decoy + 1;
    KEEP(room);
    burn_ms(ms);
}

static FRAME void OWN(outer)(int ms)
{
    uintptr_t room[FRAME_WORDS];
    KEEP(room);
    OWN(inner)(ms);
}

FRAME void run(int ms)
{
    OWN(outer)(ms);
}

int main(int argc, char **argv)
{
    must(argc == 3, "run without a name and a time");
    take_name(argv[1]);
    run(number(argv[2]));
    return 0;
}
