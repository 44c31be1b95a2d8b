/* A random capture, both as a report and as plain lists that answer questions the slow way. */
#pragma once

#include "common/analysis/thread-times.h"
#include "tests/unit/fixture.h"

#define STORY_CPUS 3
#define STORY_THREADS 6
#define STORY_FIRST_TID 100

/* A thread's stay in one state. Threads are numbered from 0, and stacks are folded text. */
typedef struct {
    BcSpan span;
    uint32_t thread;
    BcState state;
    BcState next_state; /* its own, where the capture ends first */
    uint32_t cpu;

    const char *stack;
    BcWakerKind waker_kind;
    uint32_t waker;
    const char *waker_stack;
} StoryStay;

typedef struct {
    int64_t time_ns;
    uint32_t thread;
    uint32_t cpu;
    const char *stack;
} StorySample;

typedef struct {
    GRand *random;
    GStringChunk *texts;
    GByteArray *file;
    int64_t end_ns;
    GArray *stays; /* by start */
    GArray *samples;
} Story;

/* With an `fd` other than -1 the report goes there, and `file` may be NULL. */
Story *story_new(uint32_t seed, size_t n_steps, int fd);
void story_free(Story *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Story, story_free)

/* Often an event's own time, where mistakes of one are. */
int64_t story_pick_time(Story *self);
BcSpan story_pick_range(Story *self);

BcThreadTimes story_times(const Story *self, uint32_t thread, BcSpan range);
const StoryStay *story_stay_at(const Story *self, uint32_t thread, int64_t time_ns);

/* Checks every thread's times. */
void story_check_times(const Story *self, BcReport *report, BcSpan range);
