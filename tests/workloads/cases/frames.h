/* Keeps the source's calls as the stack's frames, although the code is optimised. */
#pragma once

#include "tests/workloads/burn.h"

#ifdef __clang__
#define FRAME __attribute__((noinline, unused))
#else
#define FRAME __attribute__((noipa, unused))
#endif

/* Makes the compiler keep a variable in the frame. */
#define KEEP(address) __asm__ volatile("" : : "r"(address) : "memory")

/* Both runs and waits, so that one chain of callers tests both kinds of stack. The first stacks
 * meet an unwinder that has not seen this code, and the later ones an unwinder that has. */
static FRAME void leaf(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        burn_ms(25);
        sleep_ms(3);
    }
}
