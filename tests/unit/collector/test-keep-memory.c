/* The recorder's tables stay bounded while processes, threads and binaries come and go. */
#include "target/record/recorder.h"
#include "tests/unit/fixture.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_PID 5000001 /* above any real one, so /proc knows nothing of them */
#define CODE_ADDRESS 0x10000
#define LIFE_NS (10 * BC_NS_PER_MS)

#define KEEP_NS (2 * BC_NS_PER_S)

/* Both end at the same point of an epoch. */
#define EARLY_LIVES 4100
#define ALL_LIVES (EARLY_LIVES + 16000)

typedef struct {
    BcEvent event;
    char room[64];
} RoomyEvent;

typedef struct {
    int fd;
    BcSpool *spool;
    BcSink *sink;
    BcKernelSymbols symbols;
    BcRecorder *recorder;
    uint32_t lives;
} Churn;

static void feed(Churn *self, BcEvent *event, BcEventKind kind)
{
    event->time_ns = (self->lives + 1) * LIFE_NS;
    event->kind = kind;
    event->tid = FIRST_PID + self->lives;
    bc_recorder_add(self->recorder, event, 0);
}

/* A process with a name of its own is sampled once, in a binary of its own that is gone. */
static void live_once(Churn *self)
{
    const uint32_t pid = FIRST_PID + self->lives;
    BcEvent task = {.task = {0, pid, pid, 1, BC_TASK_FORKED | BC_TASK_TRACED}};
    g_snprintf(task.task.name, sizeof task.task.name, "p%u", pid);
    feed(self, &task, BC_EVENT_TASK);

    RoomyEvent mapping = {.event.mapping = {CODE_ADDRESS, CODE_ADDRESS + 4096, 0, 1, pid}};
    g_snprintf((char *)&mapping + offsetof(BcEvent, mapping) + sizeof(BcMappingEvent),
               sizeof mapping.room, "/nonexistent/%u", pid);
    feed(self, &mapping.event, BC_EVENT_MAPPING);

    RoomyEvent sample = {
        .event.stack = {.n_user = 1, .purpose = BC_STACK_OF_SAMPLE, .walk = BC_WALK_NO_BINARY}};
    memcpy((char *)&sample + offsetof(BcEvent, stack) + sizeof(BcStackEvent),
           &(uint64_t){CODE_ADDRESS}, sizeof(uint64_t));
    feed(self, &sample.event, BC_EVENT_STACK);

    feed(self, &(BcEvent){.change.left_as = BC_LEFT_DEAD}, BC_EVENT_SWITCH);
    self->lives++;
    bc_recorder_reach(self->recorder, self->lives * LIFE_NS);
}

/* Returns the bytes that are then allocated. */
static int64_t live_until(Churn *self, uint32_t lives)
{
    while (self->lives < lives)
        live_once(self);
    g_assert_true(bc_sink_flush(self->sink, NULL));
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static void set_up(Churn *self, const void *unused)
{
    self->fd = memfd_create("report", 0);
    self->spool = bc_spool_new(self->fd, NULL, KEEP_NS, NULL);
    self->sink = bc_sink_new_spooling(self->spool);
    self->recorder = bc_recorder_new(self->sink, &self->symbols, NULL);
    bc_recorder_set_start(self->recorder, 0);
}

static void tear_down(Churn *self, const void *unused)
{
    bc_recorder_free(self->recorder);
    bc_sink_free(self->sink);
    bc_spool_free(self->spool);
    close(self->fd);
}

static void test_memory_is_flat(Churn *self, const void *unused)
{
    const int64_t early_bytes = live_until(self, EARLY_LIVES);
    if (!early_bytes) {
        g_test_skip("this allocator, such as a sanitizer's, does not answer mallinfo2");
        return;
    }
    const int64_t grown_bytes = live_until(self, ALL_LIVES) - early_bytes;
    g_test_message("grew by %" G_GINT64_FORMAT " bytes", grown_bytes);
    g_assert_cmpint(grown_bytes, <, (int64_t)4 * (ALL_LIVES - EARLY_LIVES));
}

static void test_forgotten_binaries_are_still_counted(Churn *self, const void *unused)
{
    live_until(self, EARLY_LIVES);
    bc_recorder_stop(self->recorder);
    bc_recorder_finish(self->recorder);
    g_assert_true(bc_sink_finish(self->sink, NULL));

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", bc_spool_fd(self->spool));
    g_autoptr(BcReport) report = bc_report_open(path, NULL, NULL);
    size_t count;
    const BcCounterRow *counters = bc_report_counters(report, &count);
    uint64_t unreadable = 0;
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(counters[i].name, "binaries_unreadable"))
            unreadable = counters[i].value;
    g_assert_cmpuint(unreadable, ==, EARLY_LIVES);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/keep-memory/memory-is-flat", Churn, NULL, set_up, test_memory_is_flat, tear_down);
    g_test_add("/keep-memory/forgotten-binaries-are-still-counted", Churn, NULL, set_up,
               test_forgotten_binaries_are_still_counted, tear_down);
    return g_test_run();
}
