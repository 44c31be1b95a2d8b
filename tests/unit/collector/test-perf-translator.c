/* From perf's records to events, for what this machine's kernel cannot be made to write. */
#include "target/sources/perf/translator.h"

/* Above any id that Linux gives, so that /proc knows none of them. */
enum {
    BASE = 5000000,
    SERVER = BASE + 1,
    WORKER = BASE + 2,
    OUTSIDER = BASE + 3,
    HOST_SHIFT = 100,
};

typedef struct {
    BcSourceOptions options;
    BcPerfPlan plan;
    BcPerfTranslator *translator;
    int64_t now_ns;
} Fixture;

static void begin(Fixture *self, BcPerfPlan plan)
{
    static const GArray some_targets;
    *self = (Fixture){{.targets = &some_targets}, plan};
    self->plan.events[BC_PERF_SAMPLES].reach = BC_PERF_ON_TASKS;
    self->translator = bc_perf_translator_new(&self->options, &self->plan, 1);
    BcPerfScene *scene = bc_perf_translator_scene(self->translator);
    scene->traces_interrupts = true;
    for (uint32_t tid = SERVER; tid <= WORKER; tid++)
        bc_perf_task_join_tree(bc_perf_tasks_get(scene->tasks, tid, tid));
}

static void give(Fixture *self, uint32_t tid, BcPerfRecord record)
{
    record.time_ns = self->now_ns += 2 * BC_NS_PER_MS;
    record.pid = record.tid = tid;
    record.kind = record.kind ?: BC_PERF_RECORD_SAMPLE;
    if (record.role >= BC_PERF_WAIT_STACKS && !record.host_tid)
        record.host_tid = tid + (self->plan.has_host_ids ? 0 : HOST_SHIFT);
    if (record.role == BC_PERF_SAMPLES || record.role == BC_PERF_WAKER_STACKS)
        record.payload = g_new0(BcPerfStack, 1);
    bc_perf_translator_add(self->translator, 0, &record);
    g_free(record.payload);
}

static void leave(Fixture *self, uint32_t tid, uint64_t state)
{
    give(self, tid, (BcPerfRecord){.role = BC_PERF_LEAVING, .value = state});
    give(self, tid, (BcPerfRecord){.kind = BC_PERF_RECORD_SWITCH_OUT});
}

static void describe(GString *text, const BcEvent *event)
{
    static const char *const lefts[] = {"runnable", "sleeping", "uninterruptible", "waking",
                                        "dead",     "unseen",   "unknown"};
    static const char *const wakers[] = {"nothing", "thread", "timer", "irq", "softirq", "ipi"};
    const BcWakeEvent *wake = &event->wake;
    if (event->kind == BC_EVENT_SWITCH && event->tid)
        g_string_append_printf(text, "%u %s, ", event->tid - BASE, lefts[event->change.left_as]);
    else if (event->kind == BC_EVENT_STACK)
        g_string_append_printf(text, "stack of %u, ", event->tid - BASE);
    else if (event->kind == BC_EVENT_STACKS_LOST)
        g_string_append(text, "samples lost, ");
    else if (event->kind == BC_EVENT_WAKE)
        g_string_append_printf(text, "%u woken by %s %u, ", event->tid - BASE,
                               wake->stranger_pid ? "stranger" : wakers[wake->kind],
                               (wake->source & ~BC_ID_HIDDEN) % BASE);
}

static void end(Fixture *self, const char *expected)
{
    g_autoptr(BcStream) stream = bc_stream_new();
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t until_ns;
    uint32_t cpu;
    bc_perf_translator_send(self->translator, self->now_ns, stream);
    bc_stream_publish(stream, INT64_MAX);
    bc_stream_wait(stream, &until_ns);
    for (const BcEvent *event; (event = bc_stream_next(stream, &cpu));)
        describe(text, event);
    g_assert_cmpstr(text->str, ==, expected);
    bc_perf_translator_free(self->translator);
}

static const BcPerfPlan as_root = {.has_tracepoints = true, .has_host_ids = true};

static void test_the_states_of_linux_4_9_are_understood(void)
{
    Fixture f;
    begin(&f, as_root);
    /* Preempted, asleep, killable, idle, and then dead. */
    const uint64_t states[] = {0x1000, 0x1, 0x82, 0x402};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        leave(&f, SERVER, states[i]);
    give(&f, SERVER, (BcPerfRecord){.kind = BC_PERF_RECORD_EXIT});
    leave(&f, SERVER, 0x40);
    end(&f, "1 runnable, 1 sleeping, 1 uninterruptible, 1 sleeping, 1 dead, ");
}

static void test_the_shifted_states_of_linux_4_15_are_understood(void)
{
    Fixture f;
    begin(&f, as_root);
    f.plan.state_shift = 1;
    const uint64_t states[] = {0x1000, 0x1, 0x2, 0x4};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        leave(&f, SERVER, states[i]);
    end(&f, "1 runnable, 1 runnable, 1 sleeping, 1 uninterruptible, ");
}

static void test_without_a_preemption_flag_a_switch_says_nothing(void)
{
    for (int has_flag = 0; has_flag <= 1; has_flag++) {
        Fixture f;
        begin(&f, (BcPerfPlan){.has_preempt_flag = has_flag});
        give(&f, SERVER, (BcPerfRecord){.kind = BC_PERF_RECORD_SWITCH_OUT});
        end(&f, has_flag ? "1 sleeping, " : "1 unknown, ");
    }
}

static void test_an_interrupt_is_not_blamed_on_the_running_thread(void)
{
    const BcPerfRecord hard = {.role = BC_PERF_WAKING, .trace_flags = 0x08, .value = SERVER};
    const BcPerfRecord soft = {.role = BC_PERF_WAKING, .trace_flags = 0x10, .value = SERVER};
    Fixture f;
    begin(&f, as_root);
    give(&f, WORKER, (BcPerfRecord){.role = BC_PERF_IRQ_ENTRY, .value = 27});
    give(&f, WORKER, hard);
    leave(&f, SERVER, 1);
    give(&f, WORKER, hard);
    leave(&f, SERVER, 1);
    give(&f, WORKER, (BcPerfRecord){.role = BC_PERF_SOFTIRQ_RAISE, .trace_flags = 8, .value = 3});
    give(&f, WORKER, (BcPerfRecord){.role = BC_PERF_SOFTIRQ_ENTRY, .value = 3});
    give(&f, WORKER, soft);
    end(&f, "1 woken by irq 27, 1 sleeping, 1 woken by ipi 0, 1 sleeping, 1 woken by softirq 3, ");
}

static void test_only_a_recorded_wakers_stack_is_used_and_only_once(void)
{
    const BcPerfRecord with_stack = {.role = BC_PERF_WAKER_STACKS, .value = SERVER};
    Fixture f;
    begin(&f, as_root);
    for (uint32_t waker = WORKER; waker <= OUTSIDER; waker++) {
        leave(&f, SERVER, 1);
        give(&f, waker, with_stack);
        give(&f, waker, (BcPerfRecord){.role = BC_PERF_WAKING, .value = SERVER});
        give(&f, waker, with_stack);
    }
    end(&f, "1 sleeping, 1 woken by thread 2, stack of 2, 1 sleeping, 1 woken by stranger 3, ");
}

static void test_in_a_pid_namespace_the_hosts_ids_are_not_taken_for_ours(void)
{
    Fixture f;
    begin(&f, (BcPerfPlan){.has_tracepoints = true});
    leave(&f, SERVER, 1);
    give(&f, WORKER, (BcPerfRecord){.role = BC_PERF_WAKING, .value = SERVER});
    give(&f, 0,
         (BcPerfRecord){.role = BC_PERF_WAKING, .host_tid = WORKER, .value = SERVER + HOST_SHIFT});
    end(&f, "1 sleeping, 1 woken by stranger 2, ");
}

static void test_a_thread_with_two_timers_is_sampled_by_one(void)
{
    Fixture f;
    begin(&f, as_root);
    for (int i = 0; i < 4; i++)
        give(&f, SERVER, (BcPerfRecord){.role = BC_PERF_SAMPLES, .event_id = 7 + i % 2});
    end(&f, "stack of 1, stack of 1, ");
}

static void test_throttling_is_a_loss_of_samples(void)
{
    Fixture f;
    begin(&f, as_root);
    give(&f, SERVER, (BcPerfRecord){.kind = BC_PERF_RECORD_THROTTLE});
    end(&f, "samples lost, ");
}

static void test_a_sleeper_is_trusted_until_it_runs_or_records_are_lost(void)
{
    Fixture f;
    begin(&f, as_root);
    leave(&f, SERVER, 1);
    const int64_t first_ns = f.now_ns;
    g_assert_true(bc_perf_translator_has_slept_since(f.translator, SERVER, first_ns));
    leave(&f, SERVER, 1);
    const int64_t second_ns = f.now_ns;
    g_assert_false(bc_perf_translator_has_slept_since(f.translator, SERVER, first_ns));
    give(&f, 0, (BcPerfRecord){.kind = BC_PERF_RECORD_LOSS});
    g_assert_false(bc_perf_translator_has_slept_since(f.translator, SERVER, second_ns));
    end(&f, "1 sleeping, 1 sleeping, ");
}

#define ADD(name) g_test_add_func("/perf-translator/" #name, test_##name)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(the_states_of_linux_4_9_are_understood);
    ADD(the_shifted_states_of_linux_4_15_are_understood);
    ADD(without_a_preemption_flag_a_switch_says_nothing);
    ADD(an_interrupt_is_not_blamed_on_the_running_thread);
    ADD(only_a_recorded_wakers_stack_is_used_and_only_once);
    ADD(in_a_pid_namespace_the_hosts_ids_are_not_taken_for_ours);
    ADD(a_thread_with_two_timers_is_sampled_by_one);
    ADD(throttling_is_a_loss_of_samples);
    ADD(a_sleeper_is_trusted_until_it_runs_or_records_are_lost);
    return g_test_run();
}
