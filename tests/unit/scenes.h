/* Small reports whose every answer is known. */
#pragma once

#include "tests/unit/fixture.h"

#define MS BC_NS_PER_MS
#define HOSTILE "a\"b;c\n\033[2J\377\\"
#define HOSTILE_SAFE "a\"b;c\\x0a\\x1b[2J\\xff\\"

/* Finishes a recording. */
TempFile save(Recording *recording);

/* `stack` may be NULL. */
void block(Recording *recording, BcTrack *track, const char *stack);
void wake(Recording *recording, BcTrack *track, BcWakerRow waker, uint32_t cpu);

/* One second in which `consumer` waits 30 ms for a lock, while `holder` runs for 20 ms and sleeps
 * for 10. `idler` never wakes, and `server` is woken by an outsider and then by the network. */
TempFile save_pipeline(void);

/* Each of these names a container, process, thread, module, file and function. The first has 20
 * samples, and each later one a sample fewer. The list ends with NULL. */
extern const char *const hostile_names[];
TempFile save_hostile(void);

/* A sample in each millisecond, and then a wait. A list of them ends with a NULL stack. */
typedef struct {
    const char *stack;
    int samples;
    int wait_ms;
} Act;

/* One thread performs them from the start. */
void play(Recording *recording, const char *thread_name, const Act *acts);
TempFile save_acts(const Act *acts);
