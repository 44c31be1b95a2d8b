/* Events in, report out, with no privileges. Times here are milliseconds from the start. */
#include "common/analysis/thread-times.h"
#include "common/analysis/waits.h"
#include "target/record/recorder.h"
#include "tests/unit/fixture.h"

#include <sys/mman.h>
#include <unistd.h>

#define START_NS (77 * BC_NS_PER_S)
#define KERNEL_TEXT UINT64_C(0xffffffff81000000)

/* Above any real pid, so /proc knows nothing of them. */
enum {
    A = 5000001,
    B,
    C
};

static const char kallsyms[] = "ffffffff81000000 T _stext\n"
                               "ffffffff81000100 T tracing_glue\n"
                               "ffffffff81000200 t __schedule\n"
                               "ffffffff81000300 T pipe_read\n"
                               "ffffffff81000400 T _etext\n";

typedef struct {
    int fd;
    BcSink *sink;
    BcKernelSymbols symbols;
    BcRecorder *recorder;
    BcReport *report;
    GArray *waits;
} Fixture;

static void set_up(Fixture *self, const void *data)
{
    g_auto(TempFile) path = temp_file_new(kallsyms, strlen(kallsyms));
    bc_kernel_symbols_read(&self->symbols, path);
    self->fd = memfd_create("report", 0);
    self->sink = bc_sink_new(self->fd);
    self->recorder = bc_recorder_new(self->sink, &self->symbols, NULL);
    bc_recorder_set_start(self->recorder, START_NS);
}

static void finish(Fixture *self, int ms)
{
    bc_recorder_reach(self->recorder, START_NS + ms * BC_NS_PER_MS);
    bc_recorder_stop(self->recorder);
    bc_recorder_finish(self->recorder);
    g_assert_true(bc_sink_finish(self->sink, NULL));

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", self->fd);
    self->report = bc_report_open(path, NULL, NULL);
    g_assert_nonnull(self->report);
    g_autoptr(BcSelection) selection = bc_selection_new(self->report);
    self->waits = bc_waits_longest(selection, 100, &(BcWaitTotals){0}, NULL);
}

static void tear_down(Fixture *self, const void *data)
{
    g_array_unref(self->waits);
    bc_report_unref(self->report);
    bc_recorder_free(self->recorder);
    bc_sink_free(self->sink);
    bc_kernel_symbols_clear(&self->symbols);
    close(self->fd);
}

static void feed(Fixture *self, int ms, uint32_t cpu, BcEvent event)
{
    event.time_ns = START_NS + ms * BC_NS_PER_MS;
    bc_recorder_add(self->recorder, &event, cpu);
}

static void start_task(Fixture *self, int ms, uint32_t tid, uint32_t pid, const char *name)
{
    BcEvent event = {.kind = BC_EVENT_TASK, .tid = tid};
    event.task = (BcTaskEvent){0, pid, tid, 1, BC_TASK_FORKED | BC_TASK_TRACED};
    g_strlcpy(event.task.name, name, sizeof event.task.name);
    feed(self, ms, 0, event);
}

static void change(Fixture *self, int ms, uint32_t cpu, uint32_t from, enum bc_left_as left,
                   uint32_t to)
{
    feed(self, ms, cpu, (BcEvent){.kind = BC_EVENT_SWITCH, .tid = from, .change = {to, left}});
}

static void wake(Fixture *self, int ms, uint32_t tid, BcWakerKind kind, uint32_t source)
{
    feed(self, ms, 0, (BcEvent){.kind = BC_EVENT_WAKE, .tid = tid, .wake = {kind, source}});
}

static void resume_in_pipe_read(Fixture *self, int ms, uint32_t tid)
{
    const uint64_t frames[] = {KERNEL_TEXT + 0x110, KERNEL_TEXT + 0x210, KERNEL_TEXT + 0x400};
    g_autofree BcEvent *event = g_malloc0(sizeof *event + sizeof frames);
    *event = (BcEvent){.time_ns = START_NS + ms * BC_NS_PER_MS, .kind = BC_EVENT_STACK, .tid = tid};
    event->stack =
        (BcStackEvent){.n_kernel = 3, .purpose = BC_STACK_OF_RESUMING, .walk = BC_WALK_NO_USER};
    memcpy(BC_EVENT_TAIL(event, stack), frames, sizeof frames);
    bc_recorder_add(self->recorder, event, 0);
}

static BcThreadTimes times_of(const Fixture *self, uint32_t thread)
{
    return bc_thread_times_within(self->report, thread, bc_report_info(self->report)->span);
}

#define assert_ms(self, tid, state, ms)                                                          \
    g_assert_cmpint(times_of(self, find_thread((self)->report, tid)).state_ns[BC_STATE_##state], \
                    ==, (ms)*BC_NS_PER_MS)

static const BcWait *only_wait(const Fixture *self)
{
    g_assert_cmpuint(self->waits->len, ==, 1);
    return &g_array_index(self->waits, BcWait, 0);
}

static void start_two_running(Fixture *self)
{
    start_task(self, 0, A, A, "a");
    start_task(self, 0, B, A, "b");
    change(self, 0, 0, 0, BC_LEFT_RUNNABLE, A);
    change(self, 0, 1, 0, BC_LEFT_RUNNABLE, B);
}

static void test_wait_gets_its_waker_latency_and_late_stack(Fixture *self, const void *data)
{
    start_two_running(self);
    change(self, 10, 0, A, BC_LEFT_UNINTERRUPTIBLE, 0);
    wake(self, 1000, A, BC_WAKER_THREAD, B);
    change(self, 1003, 0, 0, BC_LEFT_RUNNABLE, A);
    resume_in_pipe_read(self, 1003, A);
    finish(self, 1010);

    assert_ms(self, A, RUNNING, 17);
    assert_ms(self, A, RUNNABLE, 3);
    assert_ms(self, A, UNINTERRUPTIBLE, 990);
    g_assert_cmpint(only_wait(self)->latency_ns, ==, 3 * BC_NS_PER_MS);
    g_assert_cmpuint(only_wait(self)->waker.thread, ==, find_thread(self->report, B));
    g_autofree char *stack = stack_text(self->report, only_wait(self)->stack);
    g_assert_cmpstr(stack, ==, "pipe_read_[k];__schedule_[k]");
}

static void test_wakeup_that_beats_the_switch_is_the_waker(Fixture *self, const void *data)
{
    start_two_running(self);
    wake(self, 9, A, BC_WAKER_THREAD, B);
    change(self, 10, 0, A, BC_LEFT_SLEEPING, 0);
    change(self, 11, 0, 0, BC_LEFT_RUNNABLE, A);
    finish(self, 20);
    g_assert_cmpuint(only_wait(self)->waker.thread, ==, find_thread(self->report, B));
}

static void test_wakeup_that_prevented_a_sleep_is_not_blamed_later(Fixture *self, const void *data)
{
    start_two_running(self);
    wake(self, 9, A, BC_WAKER_THREAD, B);
    change(self, 10, 0, A, BC_LEFT_SLEEPING, 0);
    wake(self, 15, A, BC_WAKER_TIMER, 0);
    change(self, 16, 0, 0, BC_LEFT_RUNNABLE, A);
    finish(self, 20);
    assert_ms(self, A, SLEEPING, 5);
    g_assert_cmpint(only_wait(self)->waker.kind, ==, BC_WAKER_TIMER);
}

static void test_thread_that_leaves_while_being_woken_is_runnable(Fixture *self, const void *data)
{
    start_two_running(self);
    change(self, 10, 0, A, BC_LEFT_WAKING, 0);
    wake(self, 10, A, BC_WAKER_THREAD, B);
    change(self, 14, 0, 0, BC_LEFT_RUNNABLE, A);
    finish(self, 20);
    assert_ms(self, A, RUNNABLE, 4);
    assert_ms(self, A, SLEEPING, 0);
}

static void test_loss_makes_threads_unknown_unless_running_elsewhere(Fixture *self,
                                                                     const void *data)
{
    start_two_running(self);
    start_task(self, 0, C, A, "c");
    change(self, 10, 0, A, BC_LEFT_SLEEPING, C);
    feed(self, 20, 0, (BcEvent){.kind = BC_EVENT_LOSS, .loss = {START_NS + 30 * BC_NS_PER_MS, 7}});
    feed(self, 30, 0, (BcEvent){.kind = BC_EVENT_LOSS_OVER});
    change(self, 40, 0, A, BC_LEFT_RUNNABLE, 0);
    finish(self, 50);

    assert_ms(self, A, SLEEPING, 10);
    assert_ms(self, A, UNKNOWN, 20);
    assert_ms(self, B, RUNNING, 50);
    assert_ms(self, C, UNKNOWN, 30);
    g_assert_cmpuint(bc_report_info(self->report)->lost, ==, 7);
    g_assert_false(only_wait(self)->ended);
}

static void test_events_amid_a_loss_prove_only_runs_elsewhere(Fixture *self, const void *data)
{
    start_two_running(self);
    start_task(self, 0, C, A, "c");
    feed(self, 10, 0, (BcEvent){.kind = BC_EVENT_LOSS, .loss = {START_NS + 50 * BC_NS_PER_MS, 7}});
    change(self, 20, 0, 0, BC_LEFT_RUNNABLE, A);
    change(self, 30, 1, B, BC_LEFT_SLEEPING, C);
    feed(self, 50, 0, (BcEvent){.kind = BC_EVENT_LOSS_OVER});
    finish(self, 60);

    assert_ms(self, A, RUNNING, 10);
    assert_ms(self, B, RUNNING, 30);
    assert_ms(self, B, SLEEPING, 0);
    assert_ms(self, C, RUNNING, 30);
}

static void test_events_before_the_start_only_set_the_scene(Fixture *self, const void *data)
{
    start_task(self, -9, A, A, "a");
    change(self, -8, 0, 0, BC_LEFT_RUNNABLE, A);
    change(self, -7, 0, A, BC_LEFT_SLEEPING, 0);
    finish(self, 20);
    assert_ms(self, A, SLEEPING, 20);
    g_assert_cmpuint(bc_report_info(self->report)->switches, ==, 0);
}

static void test_reused_pid_is_another_process(Fixture *self, const void *data)
{
    start_task(self, 0, A, A, "old");
    start_task(self, 5, A, A, "new");
    finish(self, 20);

    size_t count;
    const BcThread *threads = bc_report_threads(self->report, &count);
    g_assert_cmpuint(count, ==, 2);
    g_assert_cmpuint(threads[0].process, !=, threads[1].process);
    g_assert_cmpint(times_of(self, 0).state_ns[BC_STATE_RUNNABLE], ==, 5 * BC_NS_PER_MS);
    g_assert_cmpint(times_of(self, 1).state_ns[BC_STATE_RUNNABLE], ==, 15 * BC_NS_PER_MS);
}

static void test_thread_that_execs_outlives_its_old_leader(Fixture *self, const void *data)
{
    start_two_running(self);
    feed(self, 5, 1, (BcEvent){.kind = BC_EVENT_EXEC, .tid = B | BC_ID_HEIR, .exec = {B}});
    change(self, 6, 0, A, BC_LEFT_DEAD, 0);
    change(self, 15, 1, B | BC_ID_HEIR, BC_LEFT_DEAD, 0);
    finish(self, 20);

    size_t count;
    g_assert_cmpuint(bc_report_threads(self->report, &count)[1].tid, ==, A);
    g_assert_cmpstr(bc_report_processes(self->report, &count)->name, ==, "b");
    g_assert_cmpint(times_of(self, 0).state_ns[BC_STATE_RUNNING], ==, 6 * BC_NS_PER_MS);
    g_assert_cmpint(times_of(self, 1).state_ns[BC_STATE_RUNNING], ==, 15 * BC_NS_PER_MS);
}

static void test_wait_open_at_the_end_takes_its_stack_from_later(Fixture *self, const void *data)
{
    start_two_running(self);
    change(self, 10, 0, A, BC_LEFT_SLEEPING, 0);
    bc_recorder_reach(self->recorder, START_NS + 20 * BC_NS_PER_MS);
    bc_recorder_stop(self->recorder);
    wake(self, 21, A, BC_WAKER_TIMER, 0);
    change(self, 22, 0, 0, BC_LEFT_RUNNABLE, A);
    resume_in_pipe_read(self, 22, A);
    finish(self, 20);

    assert_ms(self, A, SLEEPING, 10);
    g_assert_false(only_wait(self)->ended);
    g_assert_cmpuint(only_wait(self)->stack, !=, BC_NO_INDEX);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/recorder/wait-gets-its-waker-latency-and-late-stack", Fixture, NULL, set_up,
               test_wait_gets_its_waker_latency_and_late_stack, tear_down);
    g_test_add("/recorder/wakeup-that-beats-the-switch-is-the-waker", Fixture, NULL, set_up,
               test_wakeup_that_beats_the_switch_is_the_waker, tear_down);
    g_test_add("/recorder/wakeup-that-prevented-a-sleep-is-not-blamed-later", Fixture, NULL, set_up,
               test_wakeup_that_prevented_a_sleep_is_not_blamed_later, tear_down);
    g_test_add("/recorder/events-amid-a-loss-prove-only-runs-elsewhere", Fixture, NULL, set_up,
               test_events_amid_a_loss_prove_only_runs_elsewhere, tear_down);
    g_test_add("/recorder/loss-makes-threads-unknown-unless-running-elsewhere", Fixture, NULL,
               set_up, test_loss_makes_threads_unknown_unless_running_elsewhere, tear_down);
    g_test_add("/recorder/events-before-the-start-only-set-the-scene", Fixture, NULL, set_up,
               test_events_before_the_start_only_set_the_scene, tear_down);
    g_test_add("/recorder/reused-pid-is-another-process", Fixture, NULL, set_up,
               test_reused_pid_is_another_process, tear_down);
    g_test_add("/recorder/thread-that-execs-outlives-its-old-leader", Fixture, NULL, set_up,
               test_thread_that_execs_outlives_its_old_leader, tear_down);
    g_test_add("/recorder/wait-open-at-the-end-takes-its-stack-from-later", Fixture, NULL, set_up,
               test_wait_open_at_the_end_takes_its_stack_from_later, tear_down);
    g_test_add("/recorder/thread-that-leaves-while-being-woken-is-runnable", Fixture, NULL, set_up,
               test_thread_that_leaves_while_being_woken_is_runnable, tear_down);
    return g_test_run();
}
