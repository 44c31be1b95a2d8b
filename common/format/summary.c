#include "common/format/summary.h"

#include "common/base/intern.h"

typedef struct {
    BcThreadTotalRow total; /* `closing_state` is the state so far */
    int64_t since_ns;
    uint32_t cpu;
} Thread;

typedef struct {
    BcCpuTotalRow total;
    int64_t longest_ns;
} Cpu;

typedef struct {
    BcSpan span;
    BcIntern *thread_ids;
    GArray *threads;
    GArray *cpus;        /* by number */
    uint32_t recent[64]; /* places in `threads`, by the low bits of the id */
} Tally;

static Thread *thread_for(Tally *self, uint32_t id)
{
    uint32_t *recent = &self->recent[id % G_N_ELEMENTS(self->recent)];
    if (*recent < self->threads->len &&
        g_array_index(self->threads, Thread, *recent).total.thread == id)
        return &g_array_index(self->threads, Thread, *recent);

    bool added;
    const uint32_t index = *recent = bc_intern_add(self->thread_ids, (BcPair){id, 0}, &added) - 1;
    if (added) {
        const Thread thread = {.total.thread = id, .since_ns = self->span.start_ns};
        g_array_append_val(self->threads, thread);
    }
    return &g_array_index(self->threads, Thread, index);
}

static Cpu *cpu_for(Tally *self, uint32_t number)
{
    if (number >= self->cpus->len)
        g_array_set_size(self->cpus, number + 1);
    return &g_array_index(self->cpus, Cpu, number);
}

static void end_stay(Tally *self, Thread *thread, int64_t time_ns)
{
    const int64_t stay_ns = time_ns - thread->since_ns;
    thread->since_ns = time_ns;
    thread->total.state_ns[thread->total.closing_state] += stay_ns;
    if (thread->total.closing_state != BC_STATE_RUNNING || thread->cpu >= BC_MAX_CPUS)
        return;

    Cpu *cpu = cpu_for(self, thread->cpu);
    cpu->total.busy_ns += stay_ns;
    if (stay_ns > cpu->longest_ns) {
        cpu->longest_ns = stay_ns;
        cpu->total.longest_thread = thread->total.thread;
    }
}

static void apply_change(Tally *self, const BcChangeRow *change)
{
    Thread *thread = thread_for(self, change->thread);
    end_stay(self, thread, change->time_ns);
    const uint32_t from = thread->total.closing_state;
    thread->total.voluntary_switches += bc_switch_is_voluntary(from, change->state);
    thread->total.involuntary_switches += bc_switch_is_involuntary(from, change->state);
    thread->total.changes++;
    thread->total.closing_state = change->state;
    thread->cpu = change->cpu;
}

void bc_summary_compute(const BcWindowRows *window, GArray *thread_totals, GArray *cpu_totals)
{
    g_autoptr(BcIntern) thread_ids = bc_intern_new();
    g_autoptr(GArray) threads = g_array_new(false, true, sizeof(Thread));
    g_autoptr(GArray) cpus = g_array_new(false, true, sizeof(Cpu));
    Tally tally = {window->span, thread_ids, threads, cpus};

    for (size_t i = 0; i < window->openings->len; i++) {
        const BcOpeningRow *opening = &g_array_index(window->openings, BcOpeningRow, i);
        Thread *thread = thread_for(&tally, opening->thread);
        thread->total.opening_state = thread->total.closing_state = opening->state;
        thread->cpu = opening->cpu;
    }
    for (size_t i = 0; i < window->changes->len; i++)
        apply_change(&tally, &g_array_index(window->changes, BcChangeRow, i));
    for (size_t i = 0; i < window->samples->len; i++) {
        const BcSampleRow *sample = &g_array_index(window->samples, BcSampleRow, i);
        thread_for(&tally, sample->thread)->total.samples++;
        if (sample->cpu < BC_MAX_CPUS)
            cpu_for(&tally, sample->cpu)->total.samples++;
    }

    for (size_t i = 0; i < threads->len; i++) {
        Thread *thread = &g_array_index(threads, Thread, i);
        end_stay(&tally, thread, window->span.end_ns);
        g_array_append_val(thread_totals, thread->total);
    }
    for (uint32_t number = 0; number < cpus->len; number++) {
        BcCpuTotalRow total = g_array_index(cpus, Cpu, number).total;
        total.cpu = number;
        if (total.busy_ns || total.samples)
            g_array_append_val(cpu_totals, total);
    }
}
