#include "tests/unit/story.h"

#include <string.h>

#define FUNCTION_BYTES 0x100
#define MAX_DEPTH 6
#define NOBODY UINT32_MAX

static const struct {
    uint32_t module;
    const char *names[2]; /* the function, and one inlined into it */
    const char *text;
} functions[] = {
    {MODULE_PROGRAM, {"main"}, "main"},
    {MODULE_PROGRAM, {"parse"}, "parse"},
    {MODULE_PROGRAM, {"outer", "parse"}, "outer;parse"},
    {MODULE_LIBRARY, {"parse"}, "parse"},
    {MODULE_LIBRARY, {NULL}, "libx.so+0x400"},
    {MODULE_KERNEL, {"schedule"}, "schedule_[k]"},
    {MODULE_KERNEL, {"main"}, "main_[k]"},
};

typedef struct {
    BcTrack *track; /* NULL once it has exited */
    uint32_t id;
    size_t stay;
    size_t wait; /* 0 before its first */
} Actor;

typedef struct {
    Story *story;
    Recording recording;
    int64_t now_ns;
    int64_t last_event_ns;
    Actor actors[STORY_THREADS];
    uint32_t on_cpu[STORY_CPUS];
} Teller;

static uint32_t pick(Story *self, uint32_t count)
{
    return g_rand_int_range(self->random, 0, (int)count);
}

static StoryStay *stay_at(const Story *self, size_t index)
{
    return &g_array_index(self->stays, StoryStay, index);
}

static void name_frame(BcCatalog *catalog, BcFrame frame)
{
    const size_t index = frame.offset / FUNCTION_BYTES;
    const BcSourceLine lines[] = {{functions[index].names[0]}, {functions[index].names[1]}};
    bc_catalog_add_name(catalog, frame, index * FUNCTION_BYTES, NULL, lines,
                        lines[1].function ? 2 : 1);
}

/* The others are named after the last window. */
static void name_early_frame(BcFrame frame, void *catalog)
{
    if (frame.offset % 2 == 0)
        name_frame(catalog, frame);
}

static uint32_t add_stack(Teller *self, const char **text)
{
    const BcStackEnd end = pick(self->story, 4) ? BC_STACK_END_ROOT : BC_STACK_END_NO_RULE;
    g_autoptr(GString) path = g_string_new(end == BC_STACK_END_ROOT ? "" : ";[truncated]");
    BcFrame frames[MAX_DEPTH];
    const size_t depth = 1 + pick(self->story, 1 + pick(self->story, MAX_DEPTH));
    for (size_t i = depth; i--;) {
        const uint32_t index = pick(self->story, G_N_ELEMENTS(functions));
        frames[i] =
            (BcFrame){functions[index].module, index * FUNCTION_BYTES + pick(self->story, 2)};
        g_string_append_printf(path, ";%s", functions[index].text);
    }
    *text = g_string_chunk_insert_const(self->story->texts, path->str + 1);
    return bc_catalog_add_stack(self->recording.catalog, frames, depth, end);
}

static void change_state(Teller *self, uint32_t thread, BcState state)
{
    Actor *actor = &self->actors[thread];
    StoryStay *old = stay_at(self->story, actor->stay);
    const uint32_t cpu = pick(self->story, STORY_CPUS);
    if (state == BC_STATE_RUNNING ? self->on_cpu[cpu] != NOBODY
                                  : state == old->state && !bc_state_is_blocked(state))
        return;
    if (old->state == BC_STATE_RUNNING)
        self->on_cpu[old->cpu] = NOBODY;
    if (state == BC_STATE_RUNNING)
        self->on_cpu[cpu] = thread;
    old->span.end_ns = self->last_event_ns = self->now_ns;
    old->next_state = state;

    const StoryStay stay = {{self->now_ns}, thread, state, state, cpu, "", .waker_stack = ""};
    actor->stay = g_array_append_val(self->story->stays, stay)->len - 1;
    actor->wait = bc_state_is_blocked(state) ? actor->stay : actor->wait;
    if (state == BC_STATE_ABSENT) {
        bc_writer_end_track(self->recording.writer, g_steal_pointer(&actor->track));
        bc_catalog_retire_thread(self->recording.catalog, actor->id);
    } else {
        bc_writer_set_state(self->recording.writer, actor->track, state, cpu);
    }
}

static void add_sample(Teller *self, uint32_t thread)
{
    StorySample sample = {self->now_ns, thread, pick(self->story, STORY_CPUS), "[unknown]"};
    const uint32_t stack = pick(self->story, 20) ? add_stack(self, &sample.stack) : 0;
    bc_writer_add_sample(self->recording.writer, self->actors[thread].track, sample.cpu, stack);
    g_array_append_val(self->story->samples, sample);
    self->last_event_ns = self->now_ns;
}

static void describe_wait(Teller *self, const Actor *actor)
{
    StoryStay *wait = stay_at(self->story, actor->wait);
    if (pick(self->story, 2)) {
        bc_writer_set_wait_stack(self->recording.writer, actor->track,
                                 add_stack(self, &wait->stack));
        return;
    }
    BcWakerRow waker = {wait->waker_kind = pick(self->story, 3) ? BC_WAKER_THREAD : BC_WAKER_TIMER};
    wait->waker_stack = "";
    if (waker.kind == BC_WAKER_THREAD) {
        wait->waker = pick(self->story, STORY_THREADS);
        waker.thread = self->actors[wait->waker].id;
        waker.stack = add_stack(self, &wait->waker_stack);
    }
    bc_writer_set_waker(self->recording.writer, actor->track, &waker);
}

static void take_step(Teller *self)
{
    static const BcState states[] = {
        BC_STATE_RUNNING,   BC_STATE_RUNNING,  BC_STATE_RUNNING,         BC_STATE_RUNNABLE,
        BC_STATE_RUNNABLE,  BC_STATE_SLEEPING, BC_STATE_UNINTERRUPTIBLE, BC_STATE_SLEEPING,
        BC_STATE_THROTTLED, BC_STATE_UNKNOWN,
    };
    Story *story = self->story;
    if (pick(story, 5))
        self->now_ns += pick(story, pick(story, 40) ? 20000 : 2000000);
    bc_writer_advance(self->recording.writer, self->now_ns);

    /* High numbers are rarely picked, so they stay in one state over many windows. */
    const uint32_t thread =
        pick(story, 1 + pick(story, 1 + pick(story, STORY_THREADS + 1) % STORY_THREADS));
    const Actor *actor = &self->actors[thread];
    const uint32_t action = pick(story, 100);
    if (!actor->track)
        return;
    if (action < 2 && thread > 1)
        change_state(self, thread, BC_STATE_ABSENT);
    else if (action < 50)
        change_state(self, thread, states[pick(story, G_N_ELEMENTS(states))]);
    else if (action < 75 && stay_at(story, actor->stay)->state != BC_STATE_ABSENT)
        add_sample(self, thread);
    else if (actor->wait)
        describe_wait(self, actor);
}

static void add_actors(Teller *self)
{
    BcCatalog *catalog = self->recording.catalog;
    for (uint32_t i = 0, process = 0; i < STORY_THREADS; i++) {
        const uint32_t tid = STORY_FIRST_TID + i;
        if (i % 2 == 0)
            process =
                bc_catalog_put_process(catalog, &(BcProcessRow){0, process, tid, .name = "app"});
        g_autofree char *name = g_strdup_printf("t%u", i);
        const uint32_t id = bc_catalog_put_thread(catalog, &(BcThreadRow){0, process, tid, name});
        self->actors[i] = (Actor){bc_writer_add_track(self->recording.writer, id), id, i};
        const StoryStay unborn = {{0}, i, BC_STATE_ABSENT, BC_STATE_ABSENT};
        g_array_append_val(self->story->stays, unborn);
    }
}

Story *story_new(uint32_t seed, size_t n_steps, int fd)
{
    Story *self = g_new0(Story, 1);
    self->random = g_rand_new_with_seed(seed);
    self->texts = g_string_chunk_new(4096);
    self->stays = g_array_new(false, false, sizeof(StoryStay));
    self->samples = g_array_new(false, false, sizeof(StorySample));

    BcWriterLimits limits = {.window_ns = 100000 + pick(self, 3000000)};
    limits.window_rows = 5 + pick(self, 200);
    limits.epoch_ns = 1000000 + pick(self, 20000000);
    limits.epoch_stack_nodes = 50 + pick(self, 1000);
    Teller teller = {self, recording_start(fd, &limits), .on_cpu = {NOBODY, NOBODY, NOBODY}};
    BcCatalog *catalog = teller.recording.catalog;
    bc_catalog_watch_frames(catalog, name_early_frame, catalog);
    add_actors(&teller);
    for (size_t i = 0; i < n_steps; i++)
        take_step(&teller);

    bc_writer_finish(teller.recording.writer);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        name_frame(catalog, (BcFrame){functions[i].module, i * FUNCTION_BYTES + 1});
    self->file = recording_close(&teller.recording);
    self->end_ns = MAX(teller.now_ns, teller.last_event_ns + 1);
    for (size_t i = 0; i < STORY_THREADS; i++)
        stay_at(self, teller.actors[i].stay)->span.end_ns = self->end_ns;
    return self;
}

void story_free(Story *self)
{
    g_rand_free(self->random);
    g_string_chunk_free(self->texts);
    g_clear_pointer(&self->file, g_byte_array_unref);
    g_array_unref(self->stays);
    g_array_unref(self->samples);
    g_free(self);
}

int64_t story_pick_time(Story *self)
{
    return pick(self, 2) ? pick(self, self->end_ns)
                         : stay_at(self, pick(self, self->stays->len))->span.start_ns;
}

BcSpan story_pick_range(Story *self)
{
    const int64_t start_ns = story_pick_time(self);
    const int64_t other_ns = pick(self, 3) ? story_pick_time(self) : start_ns + pick(self, 100000);
    return (BcSpan){MIN(start_ns, other_ns), MIN(MAX(start_ns, other_ns) + 1, self->end_ns)};
}

BcThreadTimes story_times(const Story *self, uint32_t thread, BcSpan range)
{
    BcThreadTimes times = {0};
    times.state_ns[BC_STATE_ABSENT] = bc_span_length_ns(range);
    for (size_t i = 0; i < self->stays->len; i++) {
        const StoryStay *stay = stay_at(self, i);
        if (stay->thread != thread)
            continue;
        const int64_t inside_ns = bc_span_length_ns(bc_span_clip(stay->span, range));
        times.state_ns[stay->state] += inside_ns;
        times.state_ns[BC_STATE_ABSENT] -= inside_ns;
        if (stay->state == BC_STATE_RUNNING && bc_span_contains(range, stay->span.end_ns)) {
            times.voluntary_switches +=
                bc_state_is_blocked(stay->next_state) || stay->next_state == BC_STATE_ABSENT;
            times.involuntary_switches +=
                stay->next_state == BC_STATE_RUNNABLE || stay->next_state == BC_STATE_THROTTLED;
        }
    }
    for (size_t i = 0; i < self->samples->len; i++) {
        const StorySample *sample = &g_array_index(self->samples, StorySample, i);
        times.samples += sample->thread == thread && bc_span_contains(range, sample->time_ns);
    }
    return times;
}

const StoryStay *story_stay_at(const Story *self, uint32_t thread, int64_t time_ns)
{
    for (size_t i = 0; i < self->stays->len; i++)
        if (stay_at(self, i)->thread == thread && bc_span_contains(stay_at(self, i)->span, time_ns))
            return stay_at(self, i);
    g_assert_not_reached();
}

void story_check_times(const Story *self, BcReport *report, BcSpan range)
{
    for (uint32_t i = 0; i < STORY_THREADS; i++) {
        const BcThreadTimes expected = story_times(self, i, range);
        const BcThreadTimes found =
            bc_thread_times_within(report, find_thread(report, STORY_FIRST_TID + i), range);
        for (size_t state = 0; state < BC_N_STATES; state++)
            g_assert_cmpint(found.state_ns[state], ==, expected.state_ns[state]);
        g_assert_cmpuint(found.samples, ==, expected.samples);
        g_assert_cmpuint(found.voluntary_switches, ==, expected.voluntary_switches);
        g_assert_cmpuint(found.involuntary_switches, ==, expected.involuntary_switches);
    }
}
